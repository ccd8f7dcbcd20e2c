"""What every self-contained page shares: its shell, safe markup, embedded data, styles and script helpers."""
