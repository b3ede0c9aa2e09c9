# Each row changes one thing in a row of multi30k that scores below what its source leads one to expect.
extends: multi30k
description: Why CeMAT, adapters and triangular transfer fall short, scored on the development set alone.

corpora:
  last_3k: {part_of: multi30k_train, lines: [26001, 29000]}
  last_7k: {part_of: multi30k_train, lines: [22001, 29000]}

# Every row takes the finetuning rate that wins most often in multi30k. Adapters keep their own.
transfer:
  child: {training: {learning_rate: 5.0e-3}}

tables:
  pretraining:
    directions:
      en-fr: {test: &dev multi30k_val}
      fr-en: {test: *dev}
    finetuning: {training: {learning_rate: 5.0e-3}}
    rows:
      Direct: null
      XLM: null
      MASS: null
      mRASP2: null
      PBD-MT: null
      mBART: &untuned {tune: null}
      Adapters: *untuned
      mRASP: *untuned
      CSP: *untuned
      CeMAT: *untuned
      Adapters, 600 steps: {like: Adapters, with: &longer {training: {steps: 600}}}
      Adapters, 1800 steps: {like: Adapters, with: {training: {steps: 1800}}}
      mBART, 600 steps: {like: mBART, with: *longer}
      Adapters and embeddings:
        like: Adapters
        with: {freeze: ["*", "!*.adapter.*", "!embeddings.*"]}
      Adapters and cross-attention:
        like: Adapters
        with: {freeze: ["*", "!*.adapter.*", "!*.cross_attention.*"], training: {learning_rate: 8.0e-3}}
      mRASP, 600 steps: {like: mRASP, with: *longer}
      CeMAT, 600 steps: {like: CeMAT, with: *longer}
      mRASP's encoder:
        like: mRASP
        with: {initialise: [{model: mrasp, parts: &encoder ["encoder.*", "embeddings.*"]}], <<: *longer}
      CeMAT's encoder:
        like: CeMAT
        with: {initialise: [{model: cemat, parts: *encoder}], <<: *longer}
      # The rest have parents of their own.
      CeMAT, left to right:
        like: CeMAT
        study: {multilingual: {recipes: {CeMAT: {pretraining: {network: {decoder_input: shifted}}}}}}
      CeMAT, left to right, 600 steps: {like: "CeMAT, left to right", with: *longer}
      CeMAT, half the rate: {like: CeMAT, study: &slower {multilingual: {parent: {training: {learning_rate: 4.0e-3}}}}}
      mRASP, half the rate: {like: mRASP, study: *slower}
      CeMAT, twice the rate: {like: CeMAT, study: &faster {multilingual: {parent: {training: {learning_rate: 1.6e-2}}}}}
      mRASP, twice the rate: {like: mRASP, study: *faster}
      CeMAT, longer pretraining: {like: CeMAT, study: &patient {multilingual: {parent: {training: {steps: 6000}}}}}
      mRASP, longer pretraining: {like: mRASP, study: *patient}
    claims:
      - {better: "CeMAT, left to right", worse: CeMAT}
      - {better: "CeMAT, left to right", worse: mRASP}
      - {better: "CeMAT, left to right", worse: CSP}
      - {better: "CeMAT, left to right, 600 steps", worse: "CeMAT, 600 steps"}
      - {better: "CeMAT, longer pretraining", worse: "mRASP, longer pretraining"}
      - {better: "Adapters, 600 steps", worse: Adapters}
      - {better: Adapters and embeddings, worse: Adapters}
  triangular:
    test: *dev
    frozen_layers: 3
    rows:
      Baseline: null
      Step-wise pre-training: null
      Shared target dual transfer: null
      Shared source dual transfer: null
      Triangular transfer: *untuned
      Triangular, no pairs: {like: Triangular transfer, with: {data: []}}
      Triangular, 3000 pairs: {like: Triangular transfer, train: last_3k, with: {training: {steps: 600}}}
      Triangular, 7000 pairs: {like: Triangular transfer, train: last_7k, with: {training: {steps: 1400}}}
    claims:
      - {better: "Triangular, 3000 pairs", worse: Pivot translation}
      - {better: "Triangular, 7000 pairs", worse: Pivot translation}
  supervised: null
  zero_shot: null
  unsupervised: null
  finetune: null
  nat: null
  ablation: null
  global_distillation: null
  fairseq_check: null
  dual_transfer: null
  dual_transfer_size: null
  dual_transfer_directions: null
  dual_transfer_bt: null
  dual_transfer_domain: null
  cemat_ablation: null
  cemat_bt: null
  cemat_nat: null
  controls: null
  gain_by_size: null
  public_teacher: null

figures: null

models:
  transformer-fairseq-en-de: null
  transformer-adam-en-de: null
