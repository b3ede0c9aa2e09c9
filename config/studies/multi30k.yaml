description: Image captions from Multi30k, 29,000 training pairs, with small models that train on a CPU.

held_out: [multi30k_val, test_2016_flickr, test_2017_flickr, test_2017_mscoco, test_2018_flickr, tatoeba_test]

vocabulary: {size: 4000}

translator:
  network: {layers: {encoder: 3, decoder: 3}, width: 128, feed_forward: 384, heads: 4, dropout: 0.2}
  training: {steps: 4000, batch_tokens: 2048, optimiser: muon, learning_rate: 8.0e-3, warmup: 200, weight_decay: 0.05}

language_model:
  network: {layers: {encoder: 4}, width: 128, feed_forward: 384, heads: 4, dropout: 0.05}
  training: {steps: 4000, batch_tokens: 2048, optimiser: muon, learning_rate: 4.0e-3, warmup: 200, weight_decay: 0.05}

distillation: {layer: 2, normalise: true, cache: {method: sample, entries: 64}}

tables:
  ablation:
    direction: en-de
    train: multi30k_train
    dev: multi30k_val
    test: [test_2016_flickr, test_2017_flickr]
  fairseq_check:
    direction: en-de
    train: multi30k_train
    dev: multi30k_val
    test: [test_2016_flickr, test_2017_flickr]

# fairseq_check compares two trainers, for which a short schedule does.
models:
  transformer-fairseq-en-de: &short_adam
    network: {dropout: 0.1}
    training: {steps: 800, warmup: 150, learning_rate: 5.0e-3, validations: 4}
  transformer-adam-en-de: *short_adam
