"""The real SmolLM2-135M-Instruct: with a chat template that has tools, and as a file for llama.cpp."""

from pathlib import Path

import gguf
import pytest

NAME = "HuggingFaceTB/SmolLM2-135M-Instruct"
# The model was never taught tools, so these templates show it some calls.
WITH_TOOLS = Path(__file__).parents[1] / "fixtures" / "tools.jinja"
WITH_TOOLS_FOR_OLLAMA = WITH_TOOLS.with_suffix(".gotmpl")

_SIZES = {
    "block_count": "num_hidden_layers",
    "context_length": "max_position_embeddings",
    "embedding_length": "hidden_size",
    "feed_forward_length": "intermediate_size",
    "head_count": "num_attention_heads",
    "head_count_kv": "num_key_value_heads",
    "layer_norm_rms_eps": "rms_norm_eps",
}


def download():
    hub = pytest.importorskip("huggingface_hub", reason="needs the extra `local`")
    return Path(hub.snapshot_download(NAME, allow_patterns=["*.json", "*.txt", "*.safetensors"]))


def write_gguf(path):
    folder, transformers = download(), pytest.importorskip("transformers", reason="needs the extra `local`")
    model = transformers.AutoModelForCausalLM.from_pretrained(folder, dtype="float32")
    config, out = model.config, gguf.GGUFWriter(path, "llama")
    for theirs, ours in _SIZES.items():
        getattr(out, f"add_{theirs}")(getattr(config, ours))
    out.add_rope_freq_base(config.rope_parameters["rope_theta"])
    _add_vocabulary(out, transformers.AutoTokenizer.from_pretrained(folder))
    gguf.SpecialVocab(folder, load_merges=True).add_to_gguf(out, quiet=True)
    names = gguf.TensorNameMap(gguf.MODEL_ARCH.LLAMA, config.num_hidden_layers)
    for name, weights in model.requires_grad_(False).named_parameters():
        if name.endswith(("q_proj.weight", "k_proj.weight")):
            # Rotation takes a head's rows in neighbouring pairs there, and from its two halves here.
            weights = weights.unflatten(0, (-1, 2, config.head_dim // 2)).transpose(1, 2).flatten(0, 2)
        kind = gguf.GGMLQuantizationType.Q8_0 if weights.ndim > 1 else gguf.GGMLQuantizationType.F32
        out.add_tensor(names.get_name(name, [".weight"]), gguf.quantize(weights.numpy(), kind), raw_dtype=kind)
    for step in (out.write_header_to_file, out.write_kv_data_to_file, out.write_tensors_to_file, out.close):
        step()


def _add_vocabulary(out, tokenizer):
    ids, kinds = range(len(tokenizer)), (gguf.TokenType.NORMAL, gguf.TokenType.CONTROL)
    special = set(tokenizer.added_tokens_decoder)
    out.add_tokenizer_model("gpt2")
    out.add_tokenizer_pre("smollm")
    out.add_token_list(tokenizer.convert_ids_to_tokens(list(ids)))
    out.add_token_types([kinds[number in special] for number in ids])
