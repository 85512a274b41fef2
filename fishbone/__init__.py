"""FishBone (小鱼骨). The public interface is `Session` and `Result`; every submodule is private and may change."""
