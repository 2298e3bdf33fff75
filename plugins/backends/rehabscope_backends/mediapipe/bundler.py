"""Usage: bundler.py DETECTOR LANDMARKS BUNDLE. Packs BlazePose's two TensorFlow Lite files as a `.task` bundle.

The Tasks API wants each network to say how its pixels are scaled, which the bare files do not. MediaPipe's
metadata writer fails to import in 0.10.33, so this fills in the schema's classes directly.
"""

import sys
from pathlib import Path
from typing import Any

import flatbuffers  # type: ignore[import-untyped]
from mediapipe.tasks.metadata import metadata_schema_py_generated as schema
from mediapipe.tasks.metadata import schema_py_generated as tflite
from mediapipe.tasks.python.metadata.metadata_writers.model_asset_bundle_utils import create_model_asset_bundle


def main(detector: Path, landmarks: Path, bundle: str) -> None:
    networks = {
        "pose_detector.tflite": _described(detector, mean=127.5, spread=127.5),  # takes -1 to 1
        "pose_landmarks_detector.tflite": _described(landmarks, mean=0.0, spread=255.0),  # takes 0 to 1
    }
    create_model_asset_bundle(networks, bundle)


def _described(network: Path, mean: float, spread: float) -> bytes:
    """The network, with metadata saying that its input is (RGB - mean) / spread."""
    model = tflite.ModelT.InitFromObj(tflite.Model.GetRootAs(network.read_bytes()))
    scaling = _table(
        schema.ProcessUnitT,
        optionsType=schema.ProcessUnitOptions.NormalizationOptions,
        options=_table(schema.NormalizationOptionsT, mean=[mean], std=[spread]),
    )
    rgb = _table(
        schema.ContentT,
        contentPropertiesType=schema.ContentProperties.ImageProperties,
        contentProperties=_table(schema.ImagePropertiesT, colorSpace=schema.ColorSpaceType.RGB),
    )
    graph = _table(
        schema.SubGraphMetadataT,
        inputTensorMetadata=[_table(schema.TensorMetadataT, name="image", content=rgb, processUnits=[scaling])],
        outputTensorMetadata=[schema.TensorMetadataT() for _ in model.subgraphs[0].outputs],
    )
    metadata = _packed(_table(schema.ModelMetadataT, subgraphMetadata=[graph]), b"M001")
    entry = _table(tflite.MetadataT, name="TFLITE_METADATA", buffer=len(model.buffers))
    model.metadata = [entry, *(model.metadata or [])]
    model.buffers.append(_table(tflite.BufferT, data=metadata))
    return _packed(model, b"TFL3")


def _table(kind: type, **fields: object) -> Any:
    """The schema's classes take no arguments."""
    table = kind()
    vars(table).update(fields)
    return table


def _packed(table: Any, identifier: bytes) -> bytes:
    builder = flatbuffers.Builder()
    builder.Finish(table.Pack(builder), identifier)
    return bytes(builder.Output())


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3])
