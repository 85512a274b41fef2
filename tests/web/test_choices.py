import pytest

from fishbone import settings
from fishbone.errors import FishBoneError
from fishbone.web.choices import save

ADDRESS, KEY = "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY"


@pytest.fixture(autouse=True)
def first_provider(isolated_settings):
    save({ADDRESS: "https://one.invalid", KEY: " sk-one "})


def test_a_blank_key_is_kept_while_the_server_is_the_same():
    save({ADDRESS: "https://ONE.invalid/v1", KEY: ""})
    assert (settings.get(ADDRESS), settings.get(KEY)) == ("https://ONE.invalid/v1", "sk-one")


@pytest.mark.parametrize("address", ["https://two.invalid", "http://one.invalid", "https://one.invalid:8443", ""])
def test_the_old_key_does_not_follow_to_another_server(address):
    assert "已清除" in save({ADDRESS: address, KEY: ""})
    assert settings.get(KEY) == ""


def test_a_new_key_goes_with_the_new_address():
    save({ADDRESS: "https://two.invalid", KEY: "sk-two"})
    assert (settings.get(ADDRESS), settings.get(KEY)) == ("https://two.invalid", "sk-two")


def test_a_key_from_the_environment_pins_the_address(monkeypatch):
    monkeypatch.setenv(KEY, "sk-fixed")
    with pytest.raises(FishBoneError, match="发给新的服务器"):
        save({ADDRESS: "https://two.invalid", KEY: "sk-two"})
    assert settings.get(ADDRESS) == "https://one.invalid"


@pytest.mark.parametrize(
    "bad", [{ADDRESS: "ftp://one.invalid"}, {ADDRESS: "https://one.invalid@two.invalid"}, {"TIANDITU_KEY": "密钥 abc"}]
)
def test_one_bad_value_saves_nothing(bad):
    with pytest.raises(FishBoneError):
        save({"OLLAMA_MODEL": "other", **bad})
    assert settings.get("OLLAMA_MODEL") == settings.DEFAULTS["OLLAMA_MODEL"]


def test_an_address_may_be_typed_without_its_scheme():
    save({"OLLAMA_BASE_URL": "office-pc:11434", ADDRESS: "one.invalid/v1", KEY: ""})
    assert settings.get("OLLAMA_BASE_URL") == "http://office-pc:11434"
    assert (settings.get(ADDRESS), settings.get(KEY)) == ("https://one.invalid/v1", "sk-one")
