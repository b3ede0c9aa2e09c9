# Every setting but `position_scale` is what `pbdmt init` writes for these corpora, which a test checks.
description: AmericasNLP 2021, from Spanish into Aymara, Bribri, Asháninka and Wixarika.

held_out: [
  americasnlp_aym_dev, americasnlp_bzd_dev, americasnlp_cni_dev, americasnlp_hch_dev,
  americasnlp_aym_test, americasnlp_bzd_test, americasnlp_cni_test, americasnlp_hch_test
]

translator:
  network: {layers: {encoder: 2, decoder: 2}, width: 128, feed_forward: 384, heads: 4, dropout: 0.1}
  training: {steps: 2300, warmup: 154, batch_tokens: 1024, weight_decay: 0.49, optimiser: muon, learning_rate: 0.008, validations: 4, subword_dropout: 0.1}
language_model:
  network: {layers: {encoder: 3}, width: 128, feed_forward: 384, heads: 4, dropout: 0.05}
  training: {steps: 2300, warmup: 154, batch_tokens: 1024, weight_decay: 0.49, optimiser: muon, learning_rate: 0.004, validations: 4, subword_dropout: 0.1, select: loss}
distillation: {layer: 1, normalise: true}
decoding: {length_penalty: 1.5}

tables:
  methods:
    searches: [{length_penalty: 1.0}, {length_penalty: 2.5}, {mbr: 32}]
    directions:
      es-aym:
        train: americasnlp_aym_train
        dev: americasnlp_aym_dev
        test: americasnlp_aym_test
        more:
          es-bzd: &bzd {train: americasnlp_bzd_train, dev: americasnlp_bzd_dev}
          es-cni: &cni {train: americasnlp_cni_train, dev: americasnlp_cni_dev}
          es-hch: &hch {train: americasnlp_hch_train, dev: americasnlp_hch_dev}
        vocabulary: {size: 4900}
        translator: {training: {steps: 4800, warmup: 320, weight_decay: 0.17}}
        language_model: {training: {steps: 4800, warmup: 320, weight_decay: 0.17}}
        both_directions: {training: {steps: 4800, warmup: 320, batch_tokens: 2048, weight_decay: 0.17}}
        multilingual_vocabulary: {size: 6000}
        multilingual: {training: {steps: 5200, warmup: 347, batch_tokens: 2048, weight_decay: 0.16}}
        transfer_parent: {training: {steps: 2700, warmup: 180, batch_tokens: 1024, weight_decay: 0.37}}
        child: {training: {steps: 2400, warmup: 160, learning_rate: 0.004, weight_decay: 0.05, select: chrf}}
      es-bzd:
        train: americasnlp_bzd_train
        dev: americasnlp_bzd_dev
        test: americasnlp_bzd_test
        more:
          es-aym: &aym {train: americasnlp_aym_train, dev: americasnlp_aym_dev}
          es-cni: *cni
          es-hch: *hch
        vocabulary: {size: 4000}
        translator: {training: {steps: 2200, warmup: 147, weight_decay: 0.5}}
        language_model: {training: {steps: 2200, warmup: 147, weight_decay: 0.5}}
        both_directions: {training: {steps: 3100, warmup: 207, batch_tokens: 1024, weight_decay: 0.27}}
        multilingual_vocabulary: {size: 6000}
        multilingual: {training: {steps: 5200, warmup: 347, batch_tokens: 2048, weight_decay: 0.16}}
        transfer_parent: {training: {steps: 2700, warmup: 180, batch_tokens: 1024, weight_decay: 0.37}}
        child: {training: {steps: 1100, warmup: 74, learning_rate: 0.004, weight_decay: 0.05, select: chrf}}
      es-cni:
        train: americasnlp_cni_train
        dev: americasnlp_cni_dev
        test: americasnlp_cni_test
        more:
          es-aym: *aym
          es-bzd: *bzd
          es-hch: *hch
        vocabulary: {size: 4000}
        translator: {training: {steps: 2300, warmup: 154}}
        language_model: {training: {steps: 2300, warmup: 154}}
        both_directions: {training: {steps: 3400, warmup: 227, batch_tokens: 1024, weight_decay: 0.25}}
        multilingual_vocabulary: {size: 6000}
        multilingual: {training: {steps: 5200, warmup: 347, batch_tokens: 2048, weight_decay: 0.16}}
        transfer_parent: {training: {steps: 2700, warmup: 180, batch_tokens: 1024, weight_decay: 0.37}}
        child: {training: {steps: 1200, warmup: 80, learning_rate: 0.004, weight_decay: 0.05, select: chrf}}
      es-hch:
        train: americasnlp_hch_train
        dev: americasnlp_hch_dev
        test: americasnlp_hch_test
        more:
          es-aym: *aym
          es-bzd: *bzd
          es-cni: *cni
        vocabulary: {size: 4000}
        translator: {training: {steps: 2700, warmup: 180, weight_decay: 0.37}}
        language_model: {training: {steps: 2700, warmup: 180, weight_decay: 0.37}}
        both_directions: {training: {steps: 4500, warmup: 300, batch_tokens: 1024, weight_decay: 0.18}}
        multilingual_vocabulary: {size: 6000}
        multilingual: {training: {steps: 5200, warmup: 347, batch_tokens: 2048, weight_decay: 0.16}}
        transfer_parent: {training: {steps: 2200, warmup: 147, batch_tokens: 1024, weight_decay: 0.5}}
        child: {training: {steps: 1300, warmup: 87, learning_rate: 0.004, weight_decay: 0.05, select: chrf}}
