import time

from modelrace.plugin import Engine, Exported, Labels, LoadedDecoder, Operator, Runtime, Shipped

from .decoding import decoders


class OwnLoop(Engine):
    package = "transformers"
    export_task = "convert-checkpoint"
    default = False
    levels = 127
    precisions = {"cpu": ("fp32", "int8")}  # noqa: RUF012

    def for_decoders(self):
        return self

    def runtime(self, snapshot):
        return Runtime(("torch", "transformers.modeling_utils"))

    def devices(self):
        return ["cpu"]

    def export_graph(self, graph, module, folder):
        module.save_pretrained(folder)
        return Exported([file.name for file in folder.iterdir()], "fp32")

    def recipes(self, snapshot):
        return ("weights",)

    def quantize(self, job, folder):
        module = job.graph.build()
        for weight in module.parameters():
            step = weight.data.abs().max() / self.levels
            weight.data = (weight.data / step).round() * step
        return self.export_graph(job.graph, module, folder)

    def load(self, source):
        (decoder,) = decoders(source.artifact, {"threads": source.threads})
        return LoadedDecoder(Labels("cpu", source.threads, "fp32"), decoder, profile=profile)

    def ship(self, source, folder):
        return Shipped(decoders, {"threads": source.threads}, ["torch", "transformers"])


def profile(call, trace):
    started = time.perf_counter()
    call()
    trace.write_text('{"traceEvents": []}')
    return [Operator("whole generation", "", 1, (time.perf_counter() - started) * 1e3)]
