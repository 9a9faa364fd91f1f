"""Settings of mesh training and of the mesh service."""

from dataclasses import dataclass

from plume_common.settings import Settings, setting


@dataclass(frozen=True)
class TrainSettings(Settings):
    hidden_units: int = setting(1200, "Size of the ELM's hidden layer.", low=10, high=4000)
    ants: int = setting(20, "Ants, and as many antlions, that tune the ELM.", low=4, high=200)
    iterations: int = setting(
        8, "Rounds of the ant lion optimiser; 0 leaves the ELM untuned.", low=0, high=1000
    )
    views: int = setting(
        6,
        "One-view crops of each mesh to learn scans from; 0 trains faster, for whole meshes only.",
        low=0,
        high=50,
    )
    seed: int = setting(0, "The same seed and meshes give the same model.", low=0)


@dataclass(frozen=True)
class MeshServiceSettings(Settings):
    model_folder: str = setting("~/.ros/mesh_models", "Requests can name only the models in this folder.")
    default_model: str = setting("", "The model for requests that name none, and for the stream.")
