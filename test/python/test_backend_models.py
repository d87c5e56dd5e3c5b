"""Families of models from transformers, small and with random weights, compile whole."""

import pytest
import torch
import transformers as tf

from backend_support import amp, assert_same

pytestmark = pytest.mark.usefixtures("segments")

TRANSFORMER = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 4,
}
SEQUENCE_TO_SEQUENCE = {"vocab_size": 50, "d_model": 32, "decoder_start_token_id": 1}
TOKENS = {"pad_token_id": 0, "bos_token_id": 1, "eos_token_id": None}


def images():
    return {"pixel_values": torch.randn(2, 3, 32, 32)}


def text(batch=2, length=7):
    mask = torch.ones(batch, length, dtype=torch.int64)
    mask[0, :2] = 0
    return {"input_ids": torch.randint(2, 50, (batch, length)), "attention_mask": mask}


def targets():
    return {"decoder_input_ids": torch.randint(2, 50, (2, 4))}


def bert():
    return tf.BertModel(tf.BertConfig(vocab_size=50, **TRANSFORMER))


def resnet():
    config = tf.ResNetConfig(embedding_size=8, hidden_sizes=[16, 32], depths=[1, 1])
    return tf.ResNetForImageClassification(config)


def convnext():
    config = tf.ConvNextConfig(num_stages=2, hidden_sizes=[8, 16], depths=[1, 1])
    return tf.ConvNextModel(config)


def vit():
    return tf.ViTForImageClassification(tf.ViTConfig(image_size=32, patch_size=8, **TRANSFORMER))


def wav2vec2():
    features = {"conv_dim": [8, 8], "conv_kernel": [10, 3], "conv_stride": [5, 2]}
    positions = {"num_conv_pos_embeddings": 8, "num_conv_pos_embedding_groups": 2}
    return tf.Wav2Vec2ForCTC(tf.Wav2Vec2Config(**features, **positions, **TRANSFORMER))


def whisper():
    sizes = {"layers": 1, "attention_heads": 4, "ffn_dim": 64}
    config = tf.WhisperConfig(
        **{f"{side}_{key}": size for side in ("encoder", "decoder") for key, size in sizes.items()},
        **SEQUENCE_TO_SEQUENCE,
        **TOKENS,
        num_mel_bins=8,
        max_source_positions=10,
    )
    return tf.WhisperForConditionalGeneration(config)


def t5():
    config = tf.T5Config(**SEQUENCE_TO_SEQUENCE, d_kv=8, d_ff=64, num_layers=1, num_heads=4)
    return tf.T5ForConditionalGeneration(config)


def gpt2():
    config = tf.GPT2Config(vocab_size=50, n_embd=32, n_layer=1, n_head=4, **TOKENS)
    return tf.GPT2LMHeadModel(config)


def llama():
    config = tf.LlamaConfig(vocab_size=50, num_key_value_heads=2, **TOKENS, **TRANSFORMER)
    return tf.LlamaForCausalLM(config)


FAMILIES = {
    resnet: images,
    convnext: images,
    vit: images,
    wav2vec2: lambda: {"input_values": torch.randn(2, 200)},
    whisper: lambda: {"input_features": torch.randn(2, 8, 20), **targets()},
    t5: lambda: {**text(), **targets()},
}


@pytest.mark.parametrize("make", FAMILIES)
def test_forward(make, segments):
    model, inputs = make().eval(), FAMILIES[make]()
    assert_same(amp(model)(**inputs)[0], model(**inputs)[0])
    assert segments


def test_padded_batches_of_any_size(segments):
    model = bert().eval()
    compiled = amp(model, type="bf16")
    for batch, length in [(2, 7), (3, 9), (5, 4), (4, 12)]:
        inputs = text(batch, length)
        assert_same(compiled(**inputs).to_tuple(), model(**inputs).to_tuple(), 0.02)
    assert len(segments) == 2


@pytest.mark.parametrize(
    ("make", "cache"), [(gpt2, "dynamic"), (llama, "dynamic"), (llama, "static")]
)
def test_generation(make, cache, segments):
    model, prompt = make().eval(), text()
    settings = {"cache_implementation": cache, "output_logits": True, "do_sample": False}
    settings |= {"max_new_tokens": 8, "return_dict_in_generate": True}
    expected = model.generate(**prompt, **settings)
    model.forward = amp(model.forward)
    assert_same(model.generate(**prompt, **settings).logits, expected.logits)
    # One for the prompt, one for the first token, and one for any length after that.
    assert 2 <= len(segments) <= 3
    assert all(function.preparations == 1 for function in segments)


@pytest.mark.parametrize(("activation", "norm_first"), [("relu", False), ("gelu", True)])
def test_the_fused_layers_of_torch_nn(activation, norm_first):
    settings = {"activation": activation, "norm_first": norm_first, "batch_first": True}
    layer = torch.nn.TransformerEncoderLayer(16, 2, 32, **settings).eval()
    for parameter in layer.parameters():
        parameter.normal_(std=0.3)

    def function(x, padding, causal):
        return (
            layer(x, src_key_padding_mask=padding),
            layer.self_attn(x, x, x, attn_mask=causal, average_attn_weights=norm_first),
        )

    padding = torch.arange(5) >= torch.tensor([[3], [5]])
    inputs = torch.randn(2, 5, 16), padding, torch.ones(5, 5, dtype=torch.bool).triu(1)
    assert_same(amp(function)(*inputs), function(*inputs))
