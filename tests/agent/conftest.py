import shutil

import pytest

from fishbone import Session, demo
from fishbone.agent import Conversation, ask, profiles
from tests.scripted_model import ScriptedModel, copy_draft


@pytest.fixture(scope="session")
def pristine_town(tmp_path_factory):
    folder = tmp_path_factory.mktemp("town")
    demo.ensure(folder)
    return folder


@pytest.fixture
def town(pristine_town, tmp_path):
    return shutil.copytree(pristine_town, tmp_path / "town")


@pytest.fixture
def model(monkeypatch):
    with ScriptedModel() as server:
        for name, value in server.settings().items():
            monkeypatch.setenv(name, value)
        yield server


@pytest.fixture
def say(model, town):
    """say(sentence, *replies) gives the events of one turn, in a conversation that lasts for the test."""

    def turn(sentence, *replies, profile="local", approve=True, stop=None, session=None):
        model.add(*replies)
        session = session or Session(town, approve)
        return list(ask(sentence, session, turn.conversation, profiles.load(profile), stop))

    turn.conversation = Conversation()
    return turn


@pytest.fixture
def talk(say, model):
    """talk("a | b") gives the events of the last turn, with a model that copies each draft."""

    def last_turn(conversation):
        for sentence in conversation.split(" | "):
            model.replies.clear()
            events = say(sentence, *[copy_draft] * 6)
        return events

    return last_turn
