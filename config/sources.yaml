# What the report says of each source, and of its tables and figures, in the source's own order.
# published.csv has their scores, under the same names.

Zhuang & Tu 2023:
  title: Pretrained Bidirectional Distillation for Machine Translation
  authors: Yimeng Zhuang and Mei Tu
  venue: ACL 2023
  about: >-
    In Pretrained Bidirectional Distillation (PBD), a masked language model teaches a middle layer of a
    translation model's encoder and decoder. PBD-MT is the model that it teaches.
  parts:
    supervised: {number: Table 1, data: "WMT; the multilingual rows learn from PC32's 32 language pairs", model: 12 + 12 layers of width 1024 for PBD-MT}
    finetune: {number: Table 2, data: "WMT, from 91,000 to 41 million pairs", model: Transformer-big for PBD-MT}
    zero_shot: {number: Table 3, data: "PC32's 32 language pairs, tested on OPUS-100", model: 12 + 12 layers of width 1024}
    unsupervised: {number: Table 4, data: "PC32's 32 language pairs, and MC24's monolingual text", model: 12 + 12 layers of width 1024 for PBD-MT}
    nat: {number: Table 5, data: "WMT14 English and German, 4.5 million pairs", model: Transformer-big for PBD-NAT}
    ablation: {number: Table 6, data: "WMT14 English to German, 4.5 million pairs", model: Transformer-base}
    mask_matrix: {number: Figure 3}
    global_distillation: {number: Figure 4}
    token_probabilities: {number: Figure 5}

# The slides' tables have no numbers.
Liu 2022:
  title: Extreme Exploitation of Language Resources for Language Transfer and Pre-training in Neural Machine Translation
  authors: Qun Liu
  venue: an invited talk at CCMT 2022
  about: Dual and triangular transfer start a model from those of other languages. CeMAT pretrains an encoder and a decoder by masking.
  parts:
    dual_transfer: {data: "1.9 million Estonian-English pairs, and a parent of 5.9 million", model: Transformer-base}
    dual_transfer_size: {data: "up to a million Estonian-English pairs, and a parent of 5.9 million", model: Transformer-base}
    dual_transfer_directions: {data: "10,000 to 1.9 million pairs, and a parent of 5.9 million", model: Transformer-base}
    dual_transfer_bt: {data: "1.9 million English-Estonian pairs, and back-translations", model: Transformer-base}
    dual_transfer_domain: {data: "347,000 medical German-English pairs, and a parent of 5.9 million", model: Transformer-base}
    triangular: {data: "French to German, with a number of pairs that is not stated", model: a size that is not stated}
    cemat_bt: {data: WMT16 English and Romanian, model: Transformer-big for CeMAT}
    cemat_ablation: {data: "WMT, 91,000 and 1.9 million pairs", model: a size that is not stated}
    cemat_nat: {data: IWSLT14 and WMT, model: Transformer-big}
