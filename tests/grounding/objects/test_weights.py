import json

import open_clip
import pytest

from grounding.objects.weights import CONFIG_FILE, load_tokenizer
from kg import KgtoolError

NAMED = {"tokenizer_config.json": '{"tokenizer_class": "GemmaTokenizer"}'}


@pytest.mark.parametrize("files", [{}, NAMED, NAMED | {"tokenizer.json": "{"}])
def test_a_model_folder_without_its_tokenizer_says_what_to_copy(tmp_path, files):
    config = json.dumps({"model_cfg": open_clip.get_model_config("ViT-B-16-SigLIP2")})
    for name, text in (files | {CONFIG_FILE: config}).items():
        (tmp_path / name).write_text(text)
    with pytest.raises(KgtoolError, match=r"Copy tokenizer\.json"):
        load_tokenizer(tmp_path)
