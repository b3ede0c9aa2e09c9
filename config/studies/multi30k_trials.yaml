# The trials behind the settings of multi30k.yaml, on a quarter of its schedule.
description: Trials of the multi30k study's settings, scored on the development set alone.

held_out: [multi30k_val, test_2016_flickr, test_2017_flickr, test_2017_mscoco, test_2018_flickr, tatoeba_test]

vocabulary: {size: 4000}

translator:
  network: {layers: {encoder: 3, decoder: 3}, width: 128, feed_forward: 384, heads: 4, dropout: 0.1}
  training: {steps: 1000, batch_tokens: 2048, optimiser: muon, learning_rate: 8.0e-3, warmup: 100, weight_decay: 0.05, validations: 2}

language_model:
  network: {layers: {encoder: 4}, width: 128, feed_forward: 384, heads: 4, dropout: 0.05}
  training: {steps: 4000, batch_tokens: 2048, optimiser: muon, learning_rate: 4.0e-3, warmup: 200, weight_decay: 0.05}

distillation: {cache: {method: sample, entries: 64}}

tables:
  ablation:
    direction: en-de
    train: multi30k_train
    dev: multi30k_val
    test: multi30k_val
    rows:
      Multi-300k: null
      CBBGCA: null
      PBD-MT w/o encoder loss: null
      PBD-MT w/o decoder loss: null
      Transformer, half the rate:
        like: Transformer
        with: {training: {learning_rate: 4.0e-3}}
      PBD-MT, layer 2, normalised:
        like: PBD-MT
        with:
          objectives:
            encoder_pbd: {layer: 2, normalise: true}
            decoder_pbd: {layer: 2, normalise: true}
