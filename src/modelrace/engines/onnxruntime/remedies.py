"""What is tried on a wrong ONNX export, in order."""

NO_OPTIMIZER = "the exporter's optimiser off"
ATTENTION = "attention in plain operators"
NO_FUSION = "the runtime's graph optimisation off"
TRACING = "the TorchScript exporter"

ALL = (
    ATTENTION,
    NO_OPTIMIZER,
    f"{ATTENTION} and {NO_OPTIMIZER}",
    TRACING,
    f"{NO_OPTIMIZER} and {NO_FUSION}",
)
