"""Reading other programs' files: bytes -> text -> JSON records -> messages -> episodes."""
