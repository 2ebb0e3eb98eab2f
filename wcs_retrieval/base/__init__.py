"""What every layer needs: errors, progress, safe writing and array helpers."""
