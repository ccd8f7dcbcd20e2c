from transect.judges.injection import has_prompt_injection as addresses_judge  # ALIAS
from transect.models.prompts import fence as fence  # ALIAS

__all__ = ["addresses_judge", "fence"]
