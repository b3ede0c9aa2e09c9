# fairseq's attempt to reach the development BLEU of multi30k's Transformer, for `make bench-quality`.
# Add rows with other `steps` to narrow the result.
description: fairseq with a tuned Adam recipe, scored on the development set alone.

held_out: [multi30k_val, test_2016_flickr, test_2017_flickr, test_2017_mscoco, test_2018_flickr, tatoeba_test]

vocabulary: {size: 4000}

translator:
  network: {layers: {encoder: 3, decoder: 3}, width: 128, feed_forward: 384, heads: 4, dropout: 0.2}
  training: {steps: 7600, batch_tokens: 2048, learning_rate: 5.0e-3, warmup: 500, weight_decay: 0.05}

tables:
  fairseq_check:
    direction: en-de
    train: multi30k_train
    dev: multi30k_val
    test: multi30k_val
    rows:
      Transformer (Adam): null
