import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from rehabscope import formats
from rehabscope.testkit import Camera, Impairment, film, simulate
from rehabscope.v1 import Conditions
from rehabscope_gateway.history import history_of
from rehabscope_local import Suite

FIRST_DAY = datetime(2026, 3, 2, tzinfo=UTC)


def raising(reach):
    return simulate("shoulder_abduction", repetitions=3, period_s=2, rate_hz=15, impairment=Impairment("right", reach))


def visit(path, day, **options):
    filmed = None if day is None else FIRST_DAY + timedelta(days=day)
    return Suite().assess(path, exercise="shoulder_abduction", side="both", recorded_at=filmed, **options)


def ranges(history, side="right"):
    return [
        own
        for own in history.series
        if (own.code, own.angle, own.side) == ("range_of_motion", "shoulder_elevation", side)
    ]


def test_unchanged_visits_show_no_change_and_a_gain_of_25_degrees_does(tmp_path):
    chance, visits = np.random.default_rng(8), {}
    full = np.ptp(raising(1).angles["right_shoulder_elevation"])
    for day, reach in enumerate([0.55] * 8 + [0.55 + 25 / full]):
        bearing, distance, height = chance.uniform((-15, 2.6, 0.9), (15, 3.5, 1.4))
        path = film(tmp_path / f"{day}.mp4", raising(reach), camera=Camera(bearing, distance, height, 640, 480))
        visits[str(day)] = visit(path, day)

    history = history_of(visits)

    changes = [p.change for own in history.series for p in own.points if p.threshold and p.assessment_id not in "08"]
    assert len(changes) >= 28
    assert np.mean([change != "none" for change in changes]) <= 0.05
    assert [[point.change for point in own.points][-1] for own in ranges(history)] == ["higher"]


def test_visits_go_by_filming_time_and_only_like_ones_are_compared(raise_keypoints):
    visits = {
        "late": visit(raise_keypoints, 9),
        "early": visit(raise_keypoints, 1),
        "undated": visit(raise_keypoints, None),
    }
    visits |= {
        "loaded": visit(raise_keypoints, 5, conditions=Conditions(load="2 kg")),
        "new": visit(raise_keypoints, 12),
    }
    visits["new"].versions["kinematics"] = "next"

    history = history_of(visits)

    plain, loaded = ([(p.assessment_id, p.change, p.new_version) for p in own.points] for own in ranges(history))
    assert plain == [("early", "baseline", False), ("late", "none", False), ("new", "baseline", True)]
    assert loaded == [("loaded", "baseline", False)]
    assert history.undated == ["undated"]


def test_a_laptop_keeps_visits_with_no_server(rehabscope, tmp_path):
    env = {"REHABSCOPE_DATA_DIR": str(tmp_path / "data")}
    for out, (reach, day) in enumerate([(0.4, "2026-03-02"), (0.8, "2026-04-06"), (0.8, "2026-04-06")]):
        formats.write_tracks(tmp_path / "raise.csv", [raising(reach).track()])
        options = ("--exercise", "shoulder_abduction", "--patient", "P1", "--recorded-at", day, "--out", str(out))
        rehabscope("assess", "raise.csv", *options, env=env)

    rehabscope("assess", "raise.csv", "--exercise", "shoulder_abduction", "--patient", "P2", env=env)

    history = json.loads(rehabscope("progress", "P1", "--json", env=env).stdout)

    assert {len(series["points"]) for series in history["series"]} == {2}
    assert "That is higher" in rehabscope("progress", "P1", env=env).stdout
    assert "That is higher" in (tmp_path / "2/report.html").read_text()
    assert "2" in rehabscope("progress", "P1", "--delete", env=env).stdout
    assert "No visit" in rehabscope("progress", "P1", env=env, status=1).stderr


@pytest.mark.parametrize("site", ["embedded"], indirect=True)
def test_a_gateway_gives_the_history_and_charts_it(client, submit, fetch):
    records = [client.wait(submit(client, "P1", recorded_at=FIRST_DAY + timedelta(days=day)).id) for day in (7, 0)]

    assert [point.assessment_id for point in ranges(client.history("P1"))[0].points] == [r.id for r in records[::-1]]
    assert b"That is within the noise" in fetch(client, records[0], "report.html")
