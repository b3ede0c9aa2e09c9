"""fairseq's checkpoints, commands and jobs."""
