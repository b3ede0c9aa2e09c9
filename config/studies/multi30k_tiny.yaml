description: Multi30k from English to German as Wu et al. (2021) have it, in lower-cased Moses tokens.
full_size: true
seeds: [1, 2, 3, 4, 5]
metrics: [pretokenized_bleu]  # theirs

held_out: [multi30k_val_tok, test_2016_flickr_tok, test_2017_flickr_tok, test_2017_mscoco_tok, test_2018_flickr_tok]

vocabulary: {size: 6000}

translator:
  network: {layers: {encoder: 4, decoder: 4}, width: 128, feed_forward: 256, heads: 4, dropout: 0.2}
  training: {steps: 4400, batch_tokens: 4096, optimiser: muon, learning_rate: 8.0e-3, warmup: 200, weight_decay: 0.15, validations: 4}

decoding: {length_penalty: 1.5}

language_model:
  network: {layers: {encoder: 5}, width: 128, feed_forward: 384, heads: 4, dropout: 0.05}
  training: {steps: 4000, batch_tokens: 2048, optimiser: muon, learning_rate: 4.0e-3, warmup: 200, weight_decay: 0.05, select: loss}

distillation: {layer: 1, normalise: true, cache: {entries: 64}}

tables:
  ablation:
    direction: en-de
    train: multi30k_train_tok
    dev: multi30k_val_tok
    test: [test_2016_flickr_tok, test_2017_flickr_tok, test_2017_mscoco_tok, test_2018_flickr_tok]
    rows:  # delete a line to train that row too
      Multi-300k: null
      CBBGCA: null
      PBD-MT w/o encoder loss: null
      PBD-MT w/o decoder loss: null
      PBD-MT, light:  # the paper's layer, and lighter losses
        like: PBD-MT
        study: {distillation: {layer: -3, weight: 0.3}}
        seeds: [1]
      Transformer, twice the updates:  # it reaches the development BLEU of their recipe in fairseq
        like: Transformer
        with: {training: {steps: 8800, warmup: 400}}
        seeds: [1, 2, 3]
    claims:
      - {better: "PBD-MT, light", worse: Transformer}
      - {better: PBD-MT, worse: "Transformer, twice the updates"}  # which takes about as long
