"""`epidash report` on next week's file."""

import epidash as ed
from epidash import cli
from epidash.analyses.outbreak.findings.situation import SituationReport
from epidash.present.workbench import Workbench


def next_weeks_briefing(project, rows, folder):
    saved, new, out = (folder / name for name in ("saved.epidash", "new.csv", "out.html"))
    saved.write_bytes(ed.project_file(project))
    rows.to_csv(new, index=False)
    cli.report(str(saved), out, [str(new)], "local")
    return out.read_text("utf-8")


def test_the_alerts_move_on_a_week(tmp_path):
    rows = ed.load_example("salmonella").frame
    spec = ed.TrendSpec(time="week", outcome="cases", group="state", aim="alerts")
    project = ed.Project(data=ed.Dataset(rows[rows.week < "2011-11-07"]), trend=spec)
    text = next_weeks_briefing(project, rows[rows.week <= "2011-11-07"], tmp_path)
    assert "In the week from 7 November 2011, there were alerts for" in text
    assert "the number of cases was 40, where 2.1 would be expected" in text


def test_the_situation_report_moves_on_a_week(tmp_path):
    rows = ed.load_example("hus-2011").frame
    data = ed.Dataset(rows[rows.reported <= "2011-06-02"])
    topic = SituationReport(line_list=ed.LineList(onset="admitted", reported="reported"))
    briefing = ed.Briefing(subject="pins").with_pinned(topic, Workbench(data))
    later = rows[rows.reported <= "2011-06-09"]
    text = next_weeks_briefing(ed.Project(data=data, briefing=briefing), later, tmp_path)
    assert f"By 9 June 2011, the outbreak had {5 * round(len(later) / 5)} cases" in text
    assert "Those days cannot be judged yet" in text
