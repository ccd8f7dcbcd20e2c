"""The table scorer. Pure: no I/O, no models, no clock."""
