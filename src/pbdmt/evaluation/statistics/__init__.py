"""From scores to intervals, gains and verdicts."""
