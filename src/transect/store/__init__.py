"""What Transect keeps on disk between commands."""
