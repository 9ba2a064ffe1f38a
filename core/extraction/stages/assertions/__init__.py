"""Whether an entity is affirmed, denied, planned, suspected, past or someone else's."""

from bingli.core.extraction.stages.assertions.stage import Assertions, assertion_at

__all__ = ["Assertions", "assertion_at"]
