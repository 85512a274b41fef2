from dataclasses import astuple

import numpy as np
import pytest
from pyproj import Transformer
from pytest import approx

from fishbone.survey.helmert import Four, Seven, fit_four, fit_seven, outliers
from fishbone.survey.parameters import Parameters, parse_parameters
from tests.geo.layers import refused

OLD = np.array([(448000, 4418000), (452000, 4418500), (450000, 4422000)], float)
NEW = np.array([(448063.2441, 4417975.1016), (452063.2540, 4418475.1521), (450063.2036, 4421975.1419)])
FOUR, SEVEN = Four(115, -48, 2.5, 4), Seven(-100, 50, 20, 1, -2, 3, 4)


def test_four_parameters_both_ways():
    assert FOUR.apply(OLD) == approx(NEW, abs=1e-4)
    assert astuple(fit_four(OLD, NEW)) == approx(astuple(FOUR), abs=0.1)


def test_seven_parameters_are_recovered_from_what_proj_makes():
    old = np.array([-2.18e6, 4.39e6, 4.07e6]) + np.random.default_rng(1).uniform(-3e4, 3e4, (5, 3))
    helmert = "+proj=helmert +x=-100 +y=50 +z=20 +rx=1 +ry=-2 +rz=3 +s=4 +convention=coordinate_frame"
    new = np.column_stack(Transformer.from_pipeline(helmert).transform(*old.T))
    assert astuple(fit_seven(old, new)) == approx(astuple(SEVEN), abs=1e-5)


def test_points_that_settle_nothing():
    with refused("bad_argument", "同一个位置"):
        fit_four(OLD[[0, 0]], NEW[:2])
    with refused("bad_argument", "一条直线"):
        fit_seven(*[np.arange(9.0).reshape(3, 3)] * 2)


@pytest.mark.parametrize(("count", "blunders"), [(4, []), (12, []), (4, [2]), (5, [0]), (8, [1, 5])])
def test_blunders_are_named(count, blunders):
    chance = np.random.default_rng(count)
    old = OLD[0] + chance.uniform(0, 5000, (count, 2))
    new = FOUR.apply(old) + chance.normal(0, 0.01, old.shape)
    new[blunders, 0] += 2
    assert outliers(fit_four, old, new) == blunders


@pytest.mark.parametrize(
    ("text", "model"),
    [
        ("115，-48，2.5，1.000004 东在前", FOUR),
        ("四参数 ΔX=-48米 ΔY=115m 旋转=-2.5″ 尺度=4ppm 北在前", FOUR),
        ('{"dE": 115, "dN": -48, "theta": 2.5, "m": 1.000004, "convention": "east_first"}', FOUR),
        ("dN=-48 dE=115 rotation=1.2120342e-5rad k=1.000004 east_first", FOUR),
        ("[-100, 50, 20, 1, -2, 3, 4] 坐标框架", SEVEN),
        ("DX -100 DY 50 DZ 20 RX -1 RY 2 RZ -3 K 4 position_vector", SEVEN),
        ("-100 50 20 0 0 0 0", Seven(-100, 50, 20, 0, 0, 0, 0)),
        (str(Parameters(SEVEN, (116, 39, 117, 40), "西安80", "CGCS2000")), SEVEN),
    ],
)
def test_ways_to_write_parameters(text, model):
    assert astuple(parse_parameters(text).model) == approx(astuple(model))


@pytest.mark.parametrize(
    ("text", "code", "said"),
    [
        ("115,-48,2.5,1.000004", "ambiguous", "北在前"),
        ("-100,50,20,1,-2,3,4", "ambiguous", "位置矢量"),
        ("-100,50,20,1,-2,3,4 坐标框架 位置矢量", "ambiguous", "两种约定"),
        ("115,-48,0.000012,1.000004 东在前", "ambiguous", "弧度"),
        ("115,-48,2.5,4 东在前", "ambiguous", "尺度 4"),
        ("-100,50,20,1,-2,3,0.000004 坐标框架", "ambiguous", "ppm"),
        ("115,-48,2.5", "bad_argument", "有 3 个"),
        ("115,-48,4ppm,2.5秒 东在前", "bad_argument", "4ppm"),
        ("dx=1 dx=2 r=0 k=1", "bad_argument", "名称"),
    ],
)
def test_parameters_are_never_guessed(text, code, said):
    with refused(code, said):
        parse_parameters(text)
