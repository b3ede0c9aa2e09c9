# The paper trained only its own systems, and quoted its baselines. So does this study.
extends: paper
description: The paper's own systems at full size, beside the scores that it quotes for the others.

tables:
  supervised:
    quoted: [Transformer-6, Transformer-12, Multi-Distillation, m-Transformer, mRASP, mRASP2]
  finetune:
    quoted: [Direct, mBART, mRASP, CeMAT]
    rows: {mRASP2: null}
  zero_shot:
    quoted: [m-Transformer, mRASP2]
  unsupervised:
    quoted: [m-Transformer, mRASP, mRASP2]
  nat:
    quoted: [Transformer, Mask-Predict, mRASP, Fully NAT, CeMAT]
    rows: {Fully NAT from mRASP2: null, PBD-NAT w/o encoder loss: null}
  # The Transformer is cheap, and the paper's central claim gets a verdict only against our own.
  ablation:
    quoted: [Multi-300k, CBBGCA]

  # The talk's tables.
  dual_transfer: null
  dual_transfer_size: null
  dual_transfer_directions: null
  dual_transfer_bt: null
  dual_transfer_domain: null
  triangular: null
  cemat_ablation: null
  cemat_bt: null
  cemat_nat: null
  pretraining: null
