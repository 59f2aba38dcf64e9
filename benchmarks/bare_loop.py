"""A plain timing loop over one artifact, with nothing of modelrace's.

Arguments: the engine, its artifact's folder, the inputs' .npz and the threads. For each line that
it reads, it times calls for a tenth of a second and prints their latencies in ms.
"""

import functools
import os
import sys
import time
from collections.abc import Callable

import numpy as np

OPENVINO = {"INFERENCE_PRECISION_HINT": "f32", "ENABLE_HYPER_THREADING": True}


def load(engine: str, folder: str, array: np.ndarray, threads: int) -> Callable[[], object]:
    if engine == "openvino":
        import openvino as ov

        settings = {**OPENVINO, "PERFORMANCE_HINT": "LATENCY", "INFERENCE_NUM_THREADS": threads}
        compiled = ov.Core().compile_model(f"{folder}/model.xml", "CPU", settings)
        request = compiled.create_infer_request()
        tensor = ov.Tensor(array, shared_memory=True)
        return functools.partial(request.infer, tensor, share_outputs=True)
    if engine == "onnxruntime":
        import onnxruntime as ort

        options = ort.SessionOptions()
        options.intra_op_num_threads = threads
        session = ort.InferenceSession(f"{folder}/model.onnx", options)
        return functools.partial(session.run, None, {session.get_inputs()[0].name: array})
    os.environ["EXECUTORCH_PYBINDINGS_TENSOR_OUTPUT"] = "executorch"
    from executorch.extension.pybindings import portable_lib
    from executorch.runtime import Runtime

    portable_lib._unsafe_reset_threadpool(threads)
    method = Runtime.get().load_program(f"{folder}/model.pte").load_method("forward")
    return functools.partial(method.execute, [array], False)


def main() -> None:
    engine, folder, inputs, threads = sys.argv[1:]
    call = load(engine, folder, np.load(inputs)["arr_0"], int(threads))
    for _ in sys.stdin:
        latencies_ms, end = [], time.perf_counter() + 0.1
        while time.perf_counter() < end or len(latencies_ms) < 3:
            started = time.perf_counter()
            call()
            latencies_ms.append((time.perf_counter() - started) * 1e3)
        print(*latencies_ms[1:], flush=True)  # the first follows a pause


if __name__ == "__main__":
    main()
