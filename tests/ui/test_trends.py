import epidash as ed
from epidash.analyses.trends.wording import trend_facts
from epidash.project.briefing import briefing_html
from epidash.project.record import Project, example_project
from epidash.project.replacement import NewFile, with_new_files
from epidash.project.step_edits import with_step
from epidash.project.switching import with_table_in_use
from epidash.project.table_edits import with_table, with_table_name
from tests.analyses.trends.test_population import register, tables
from tests.ui.driver import App


def test_data_without_dates_get_a_worked_example():
    assert "rate ratio 0.87," in App("trends").text


def test_a_control_series():
    app = (
        App("trends", example_project("seat-belts"))
        .set("Series", "front")
        .set("Control series", "rear")
    )
    assert "0.70 (0.68 to 0.73)" in app.go("data").go("trends").text


def test_a_gap_is_asked_about():
    frame = ed.load_example("seat-belts").frame.drop(index=[5])
    app = App("trends", Project(data=ed.Dataset(frame))).set("Series", "drivers_killed")
    assert "Say whether nothing happened then" in app.text
    assert "Underlying trend, per year" in app.click("Nothing is known: leave them out").text
    assert "They count as zero" in app.set("Periods with no rows", "zero").text
    assert "Say whether nothing happened then" in app.set("Periods with no rows", None).text


def test_changing_the_question_drops_no_setting():
    app = App("trends", example_project("seat-belts")).set("Control series", "rear")
    asked = app.project.trend
    assert "what chance would give" in app.set("Question", "excess").text
    assert "Alerts need weekly or daily counts" in app.set("Question", "alerts").text
    assert app.set("Question", "trend").project.trend == asked


def test_alerts_for_every_state_lead_the_briefing():
    app = App("trends", example_project("salmonella"))
    assert "the number of cases was 41, where 2.1 would be expected: unusually high" in app.text
    assert "For “Berlin”" in app.set("Chart", "Berlin").text
    assert "there were alerts for" in app.go("briefing").text


def test_the_briefing_starts_from_the_trend():
    text = App("briefing", example_project("seat-belts")).text
    assert "rate ratio 0.87," in text
    assert "At false dates, the model also found such changes" in text


def test_the_population_chosen_for_rates_serves_the_trend_and_follows_changes_of_name():
    project = with_table(ed.Project(data=ed.Dataset(register())), tables()[1]["census"], "census")
    app = App("trends", App("rates", project).project).set("Split by", "sex")
    spec = app.project.trend
    assert (spec.table, spec.population, spec.age) == ("census", "people", "age")
    assert "age-standardised rate" in app.text
    assert trend_facts(app.project.data, spec) == [
        "Rows by died and sex, out of people in census",
        "WHO world standard",
    ]
    assert app.set("Question", "alerts").set("Question", "trend").project.trend == spec
    renamed = with_step(app.project, ed.Rename(column="sex", name="gender"))
    renamed = with_table_name(with_table_in_use(renamed, "census"), "residents")
    moved = with_table_in_use(renamed, project.name_in_use).trend
    assert (moved.group, moved.table) == ("gender", "residents")


def test_a_trend_that_was_opened_first_takes_the_answers_given_for_rates():
    census = tables()[1]["census"].query("year < 2015")
    project = with_table(ed.Project(data=ed.Dataset(register())), census, "census")
    app = App("trends", project).go("rates").click("Use the nearest year's population")
    app.go("trends").set("The population is in", "census")
    assert "From 2000 to 2015, the age-standardised rate" in app.text


def test_next_years_cases_and_population_move_a_pinned_trend_on():
    counts, census = tables()[0], tables()[1]["census"]
    earlier = ed.Project(data=ed.Dataset(counts.query("year < 2015")))
    project = with_table(earlier, census.query("year < 2015"), "census")
    app = App("trends", App("rates", project).project).click("Add them up").click("Pin to briefing")
    files = {app.project.name_in_use: counts, "census": census}
    newer = {
        name: NewFile(rows.to_csv(index=False).encode(), "new.csv") for name, rows in files.items()
    }
    renewed = with_new_files(app.project, newer)
    assert not renewed.remarks
    assert "From 2000 to 2015, the age-standardised rate" in briefing_html(renewed.project)
