"""Li, Lin and Li's weakly supervised classification by vocabulary construction."""
