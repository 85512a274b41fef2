"""Overlays, dissolve and buffer against QGIS: `python -m benchmarks.compare_qgis [FOLDER] [--qgis PROGRAM]`.

Runs on generated layers, and on the shapefiles in FOLDER and its subfolders: each layer alone, and each with every
polygon layer beside it. Exits with 1 if any result differs.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import geopandas
import numpy as np
import pyogrio
import shapely

from fishbone import Session

ALGORITHMS = {
    "clip": "native:clip",
    "erase": "native:difference",
    "intersect": "native:intersection",
    "union": "native:union",
    "symmetric_difference": "native:symmetricaldifference",
    "dissolve": "native:dissolve",
    "buffer": "native:buffer",
}
BUFFER_METRES, SEGMENTS = 25, 32
TOLERANCE = 0.001  # metres. FishBone drops thinner pieces, and QGIS keeps them
MAX_DIFFERENCE = 1e-4  # of the whole result


@dataclass(frozen=True)
class Case:
    tool: str
    layer: Path
    overlay: Path | None = None


def generated():
    """Parcels with holes, parts and edges in common with the zones; zones that overlap; roads; wells."""
    random, origin = np.random.default_rng(1), np.array([500_000, 3_400_000])

    def cells(count, frame):
        seeds = shapely.multipoints(origin + random.uniform(0, 5000, (count, 2)))
        return shapely.intersection(shapely.get_parts(shapely.voronoi_polygons(seeds)), frame)

    def discs(count, low, high):
        return shapely.buffer(
            shapely.points(origin + random.uniform(0, 5000, (count, 2))), random.uniform(low, high, count)
        )

    parcels = cells(2000, shapely.box(*origin, *origin + 5000))
    parcels = shapely.difference(parcels, shapely.union_all(discs(300, 5, 40)))
    layers = {
        "parcels": parcels[~shapely.is_empty(parcels)],
        "zones": [*discs(25, 100, 700), shapely.union_all(parcels[:40])],
        "roads": shapely.linestrings(
            origin + random.uniform(0, 5000, (200, 1, 2)) + random.normal(0, 150, (200, 6, 2)).cumsum(1)
        ),
        "wells": shapely.points(origin + random.uniform(0, 5000, (1000, 2))),
    }
    return {name: geopandas.GeoSeries(shapes, crs=4547) for name, shapes in layers.items()}


def from_folder(folder):
    """Valid shapes in one UTM zone, since QGIS neither repairs its inputs nor buffers degrees in metres."""
    layers, crs = {}, None
    for path in sorted(folder.glob("*.shp")):
        shapes = pyogrio.read_dataframe(path, columns=[]).geometry
        if shapes.crs is None:
            print(f"Skipped {path.name}: it has no coordinate system")
            continue
        crs = crs or shapes.estimate_utm_crs()
        shapes = shapes.to_crs(crs).force_2d().make_valid(method="structure", keep_collapsed=False)
        layers[path.stem] = shapes[~(shapes.isna() | shapes.is_empty)]
    return layers


def cases_for(layers, folder):
    """Writes the layers with a row number and a class, by which the two programs' rows are paired."""
    folder.mkdir()
    paths = {name: folder / f"{name}.gpkg" for name in layers}
    for number, (name, shapes) in enumerate(layers.items()):
        rows = np.arange(1, len(shapes) + 1)
        frame = geopandas.GeoDataFrame({f"row{number}": rows, "class": rows % 5}, geometry=shapes.values)
        pyogrio.write_dataframe(frame, paths[name], promote_to_multi=True)
    polygons = {name for name, shapes in layers.items() if shapely.get_dimensions(shapes).max() == 2}
    cases = [Case(tool, path) for path in paths.values() for tool in ("dissolve", "buffer")]
    for name, other in permutations(layers, 2):
        tools = ["clip", "erase", "intersect"] if other in polygons else []
        tools += ["union", "symmetric_difference"] if {name, other} <= polygons and name < other else []
        cases += [Case(tool, paths[name], paths[other]) for tool in tools]
    return cases


def run_qgis(program, case, output):
    inputs = {"INPUT": str(case.layer), "OUTPUT": str(output)}
    inputs |= {"OVERLAY": str(case.overlay)} if case.overlay else {}
    inputs |= {"dissolve": {"FIELD": "class"}, "buffer": {"DISTANCE": BUFFER_METRES, "SEGMENTS": SEGMENTS}}.get(
        case.tool, {}
    )
    command = [program, "--no-python", "--skip-loading-plugins", "run", ALGORITHMS[case.tool], "-"]
    environment = os.environ | {"QT_QPA_PLATFORM": "offscreen"}
    done = subprocess.run(
        command, input=json.dumps({"inputs": inputs}), text=True, capture_output=True, env=environment
    )
    if done.returncode:
        raise RuntimeError(f"QGIS failed: {done.stderr.strip()[-300:]}")
    return pyogrio.read_dataframe(output)


def run_fishbone(case, output):
    args = {"layer": case.layer, "overlay": case.overlay} if case.overlay else {"layer": case.layer}
    args = {"layers": list(args.values())} if case.tool in ("intersect", "union") else args
    args |= {"dissolve": {"by": "class"}, "buffer": {"distance": BUFFER_METRES}}.get(case.tool, {})
    result = Session(output.parent, engine="open").run(case.tool, **args, output=output)
    if not result.ok:
        raise RuntimeError(f"FishBone refused: {result.message}")
    return pyogrio.read_dataframe(output)


def by_source(frame, tool):
    """The shape that each combination of input rows gave."""
    frame = frame[~frame.is_empty]  # QGIS keeps a row for a point that it has erased
    keys = ["class"] if tool == "dissolve" else sorted(name for name in frame if name.startswith("row"))
    groups = frame.geometry.groupby([frame[key].fillna(0).astype(int) for key in keys])
    return {key: shapely.union_all(shapes.values) for key, shapes in groups}


def size(shape):
    return shape.area or shape.length or shapely.get_num_coordinates(shape)


def without_slivers(shape):
    parts = shapely.get_parts(shape)
    area, length = shapely.area(parts), shapely.length(parts)
    is_thin = np.where(area > 0, 2 * area <= TOLERANCE * length, (length > 0) & (length <= TOLERANCE))
    return shapely.union_all(parts[~is_thin]) if is_thin.any() else shape


def stray(one, other):
    """How much of one shape the other lacks. Lines cut at rounded points never coincide, so they get some width."""
    return size(one - (other if one.area or other.is_empty else other.buffer(TOLERANCE)))


def compare(ours, theirs):
    """The rows that only one side has, and what differs as a share of QGIS's result."""
    nothing = shapely.Polygon()
    pairs = [(ours.get(key, nothing), theirs.get(key, nothing)) for key in ours.keys() | theirs.keys()]
    unpaired = sum(a.is_empty != b.is_empty for a, b in pairs)
    difference = sum(stray(a, b) + stray(b, a) for a, b in pairs)
    return unpaired, difference / max(sum(map(size, theirs.values())), 1)


def check(program, case, number):
    label = f"{case.tool:21}{case.layer.stem} {case.overlay.stem if case.overlay else ''}"
    try:
        ours = by_source(run_fishbone(case, case.layer.with_name(f"ours-{number}.gpkg")), case.tool)
        theirs = by_source(run_qgis(program, case, case.layer.with_name(f"qgis-{number}.gpkg")), case.tool)
    except RuntimeError as error:
        print(f"FAILED  {label}: {error}", flush=True)
        return False
    solid = {key: kept for key, shape in theirs.items() if not (kept := without_slivers(shape)).is_empty}
    slivers = abs(sum(map(size, theirs.values())) - sum(map(size, solid.values())))
    unpaired, difference = compare(ours, solid)
    agrees = not unpaired and difference <= MAX_DIFFERENCE
    figures = f"{len(ours):8} {len(solid):5} {unpaired:8} {difference:10.1e} {slivers:7.3f}"
    print(f"{'agrees ' if agrees else 'DIFFERS'} {figures}  {label}", flush=True)
    return agrees


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, help="a folder of real shapefiles")
    parser.add_argument("--qgis", default="qgis_process", help="the program, if it is not on PATH")
    options = parser.parse_args()
    if not (program := shutil.which(options.qgis)):
        parser.error(f"{options.qgis} was not found; give its path with --qgis")
    folders = sorted({path.parent for path in options.folder.rglob("*.shp")}) if options.folder else []
    if options.folder and not folders:
        parser.error(f"{options.folder} holds no shapefiles")
    with tempfile.TemporaryDirectory() as scratch:
        groups = [generated(), *map(from_folder, folders)]
        cases = [case for number, layers in enumerate(groups) for case in cases_for(layers, Path(scratch, str(number)))]
        print("        FishBone  QGIS unpaired difference slivers")
        results = [check(program, case, number) for number, case in enumerate(cases)]
    print(f"{sum(results)} of {len(results)} agree")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
