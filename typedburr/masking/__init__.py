"""One set of rules that keeps credentials out of the tracker, its pages and OpenTelemetry.

``credentials`` says which named values are credentials, and ``texts`` finds them inside a text.
``known`` remembers those that an application has met, since an error or a result may quote them.
``twins`` makes a value's twin, which has a placeholder for each; ``parts`` takes values apart.
``Mask`` is the face of it all, one for each application.
"""

from typedburr.masking.credentials import MASKED_TEXT, is_credential
from typedburr.masking.mask import Mask, masked_text

__all__ = ["MASKED_TEXT", "Mask", "is_credential", "masked_text"]
