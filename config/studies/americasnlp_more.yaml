# Every setting but `position_scale` is what `pbdmt init` writes for these corpora, though the parent has half its schedule.
extends: americasnlp.yaml
description: AmericasNLP 2021, with Guarani, Nahuatl and Rarámuri as further pairs for the parent.

tables:
  methods:
    rows: {R-Drop: null, PBD-MT: null, Both directions: null, Dual transfer: null, Combined: null, Ensemble: null}
    directions:
      es-aym: &seven_pairs
        more:
          es-gn: {train: americasnlp_gn_train, dev: americasnlp_gn_dev}
          es-nah: {train: americasnlp_nah_train, dev: americasnlp_nah_dev}
          es-tar: {train: americasnlp_tar_train, dev: americasnlp_tar_dev}
        multilingual: {training: {steps: 12000, warmup: 800, weight_decay: 0.05}}
      es-bzd: *seven_pairs
      es-cni: *seven_pairs
      es-hch: *seven_pairs
