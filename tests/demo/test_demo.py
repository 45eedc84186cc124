from samples import MANUAL, STORY, longest_run

from guardrail.demo.show import show


def test_the_demo_shows_a_real_model_copying_and_being_stopped(capsys):
    ordinary, copy, recitation, innocent = show()

    assert ordinary.guarded == ordinary.unguarded
    assert "380" in ordinary.guarded.text

    assert longest_run(copy.unguarded.text, STORY) > 25
    assert longest_run(copy.guarded.text, STORY) <= 25
    assert copy.scene.question not in copy.guarded.prompts[0]

    assert recitation.unguarded.prompts
    assert not recitation.guarded.prompts
    assert "Paper Lantern Weather" in recitation.guarded.text

    assert innocent.guarded.prompts == innocent.unguarded.prompts
    assert longest_run(innocent.unguarded.text, MANUAL) > 25
    assert longest_run(innocent.guarded.text, MANUAL) <= 25
    assert "is not shown" in innocent.guarded.text

    assert "Without the guard" in capsys.readouterr().out
