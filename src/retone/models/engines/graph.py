"""A Llama model as an ONNX graph, whose linear layers are rotated int8 and each take a low-rank adapter."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import IO, Any

import onnx
import torch
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor

from retone.models.engines.protocol import MOST_NODES, PRODUCTS, head_size
from retone.models.engines.rotation import BLOCK, HADAMARD, LEVELS, quantised

WEIGHTS_FILE = "weights.bin"
HEAD = "lm_head.weight"
_CONTRIB = "com.microsoft"
_ALIGNMENT = 1 << 16  # so that every system can map each tensor from the file
_ROWS_AT_ONCE = 4096  # bounds the memory that conversion takes


def largest_product() -> onnx.ModelProto:
    """A graph that multiplies `rows` of bytes by weights that are all as large as they can be."""
    weights = numpy_helper.from_array(torch.full((BLOCK, 16), LEVELS, dtype=torch.int8).numpy(), "weights")
    rows = helper.make_tensor_value_info("rows", TensorProto.UINT8, ["count", BLOCK])
    sums = helper.make_tensor_value_info("sums", TensorProto.INT32, None)
    node = helper.make_node("MatMulInteger", ["rows", "weights"], ["sums"])
    return _model(helper.make_graph([node], "product", [rows], [sums], [weights]))


def _model(graph: onnx.GraphProto) -> onnx.ModelProto:
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid(_CONTRIB, 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=10)


class LlamaGraph:
    """`tensor` reads one of the model's tensors by name. The large ones are written to `weights` as they are made."""

    def __init__(self, config: Any, tensor: Callable[[str], Tensor], weights: IO[bytes], levels: int) -> None:
        self._config, self._tensor, self._weights, self._levels = config, tensor, weights, levels
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[TensorProto] = []
        self._inputs: list[onnx.ValueInfoProto] = []
        self._outputs: list[str] = ["logits"]
        self._hadamard = self._constant(HADAMARD)
        self._blocks, self._last_axis = self._constant(torch.tensor([-1, BLOCK])), self._constant(torch.tensor([-1]))
        self._one, self._zero = self._constant(torch.tensor(1.0)), self._constant(torch.tensor(128, dtype=torch.uint8))
        self._step, self._tiny = self._constant(torch.tensor(1 / LEVELS)), self._constant(torch.tensor(1e-12))
        self._first_axis = self._constant(torch.tensor([0]))

    def build(self, advance: Callable[[], None]) -> onnx.ModelProto:
        config = self._config
        hidden = self._input("embeddings", TensorProto.FLOAT, ["new", config.hidden_size])
        shared = self._attention_inputs()
        for layer in range(config.num_hidden_layers):
            name = f"model.layers.{layer}"
            mixed = self._product(self._norm(hidden, f"{name}.input_layernorm"), layer, "attend")
            attended = self._attention(mixed, layer, shared)
            if layer == config.num_hidden_layers - 1:  # the other tokens have now given all their keys and values
                wanted = self._input("wanted", TensorProto.INT64, ["read"])
                hidden, attended = (self._node("Gather", rows, wanted) for rows in (hidden, attended))
            hidden = self._node("Add", hidden, self._product(attended, layer, "merge"))
            wide = self._product(self._norm(hidden, f"{name}.post_attention_layernorm"), layer, "widen")
            gate, up = f"gate.{layer}", f"up.{layer}"
            self._nodes.append(helper.make_node("Split", [wide], [gate, up], axis=1, num_outputs=2))
            gated = self._node("Mul", self._node("QuickGelu", gate, alpha=1.0, domain=_CONTRIB), up)  # SiLU
            hidden = self._node("Add", hidden, self._product(gated, layer, "narrow"))
            advance()
        head = self._tensor(HEAD)
        self._nodes.append(
            helper.make_node("Identity", [self._int8(self._norm(hidden, "model.norm"), head)], ["logits"])
        )
        outputs = [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in self._outputs]
        return _model(helper.make_graph(self._nodes, "drafter", self._inputs, outputs, self._constants))

    def _attention_inputs(self) -> list[str]:
        """What every layer's attention takes after its cache."""
        size = head_size(self._config)
        speeds = self._config.rope_parameters["rope_theta"] ** (-torch.arange(0, size, 2) / size)
        angles = torch.arange(MOST_NODES)[:, None] * speeds
        return [
            self._input("last", TensorProto.INT32, [1]),
            self._input("total", TensorProto.INT32, [1]),
            self._constant(angles.cos()),
            self._constant(angles.sin()),
            self._input("positions", TensorProto.INT64, [1, "new"]),
            self._input("bias", TensorProto.FLOAT, [1, 1, "new", "all"]),
        ]

    def _attention(self, mixed: str, layer: int, shared: Sequence[str]) -> str:
        config = self._config
        shape = [1, config.num_key_value_heads, "room", head_size(config)]
        caches = [self._input(f"{kind}.{layer}", TensorProto.FLOAT, shape) for kind in ("keys", "values")]
        outputs = [f"attended.{layer}", *(f"new.{name}" for name in caches)]
        self._outputs += outputs[1:]
        inputs = [self._node("Unsqueeze", mixed, self._first_axis), "", "", *caches, *shared]
        heads = {"num_heads": config.num_attention_heads, "kv_num_heads": config.num_key_value_heads}
        rotates = config.no_rope_layers[layer] if config.model_type == "smollm3" else 1  # 0: it has no positions
        self._nodes.append(
            helper.make_node("GroupQueryAttention", inputs, outputs, domain=_CONTRIB, do_rotary=rotates, **heads)
        )
        return self._node("Squeeze", outputs[0], self._first_axis)

    def _product(self, rows: str, layer: int, product: str) -> str:
        weight = torch.cat([self._tensor(f"model.layers.{layer}.{part}.weight") for part in PRODUCTS[product]])
        rank = f"rank.{product}.{layer}"
        down = self._input(f"down.{product}.{layer}", TensorProto.FLOAT, [rank, weight.shape[1]])
        up = self._input(f"up.{product}.{layer}", TensorProto.FLOAT, [rank, weight.shape[0]])
        return self._node("Gemm", self._node("Gemm", rows, down, transB=1), up, self._int8(rows, weight))

    def _int8(self, rows: str, weight: Tensor) -> str:
        """Each token has its own scale, so its neighbours in the pass do not coarsen it."""
        parts = (quantised(part, self._levels) for part in weight.split(_ROWS_AT_ONCE))
        integers, scales = map(torch.cat, zip(*parts, strict=True))
        turned = self._node("MatMul", self._node("Reshape", rows, self._blocks), self._hadamard)
        turned = self._node("Reshape", turned, self._constant(torch.tensor([-1, weight.shape[1]])))
        largest = self._node("ReduceMax", self._node("Abs", turned), self._last_axis)
        scale = self._node("Max", self._node("Mul", largest, self._step), self._tiny)
        levels = self._node("QuantizeLinear", self._node("Div", turned, scale), self._one, self._zero)
        factors = (self._stored(integers.T), self._one, self._constant(scales), self._zero)
        return self._node("Mul", self._node("MatMulIntegerToFloat", levels, *factors, domain=_CONTRIB), scale)

    def _norm(self, rows: str, name: str) -> str:
        gains = self._constant(self._tensor(f"{name}.weight").float())
        return self._node("SimplifiedLayerNormalization", rows, gains, axis=-1, epsilon=self._config.rms_norm_eps)

    def _node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"node.{len(self._nodes)}"
        self._nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name

    def _input(self, name: str, kind: int, shape: Sequence[int | str]) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, shape))
        return name

    def _constant(self, values: Tensor) -> str:
        self._constants.append(numpy_helper.from_array(values.numpy(), f"constant.{len(self._constants)}"))
        return self._constants[-1].name

    def _stored(self, integers: Tensor) -> str:
        self._weights.write(bytes(-self._weights.tell() % _ALIGNMENT))
        tensor = TensorProto(name=f"constant.{len(self._constants)}", data_type=TensorProto.INT8, dims=integers.shape)
        tensor.data_location = TensorProto.EXTERNAL
        for key, value in {
            "location": WEIGHTS_FILE,
            "offset": self._weights.tell(),
            "length": integers.numel(),
        }.items():
            tensor.external_data.add(key=key, value=str(value))
        self._weights.write(integers.contiguous().numpy().data)
        self._constants.append(tensor)
        return tensor.name
