import pytest

MORE = ("Mother's age", "Uterine irritability", "First-trimester visits")


@pytest.mark.validation
def test_birth_weight_is_explained_and_predicted(screen):
    screen.visit().example("Birth weight")
    screen.go("Build").choose("Candidates", *MORE).reads("Selection kept 4 of 7 candidates")
    screen.tab("Estimates").reads("2.40 (1.09 to 5.27)")
    screen.click("Predict an outcome").click("Validate")
    screen.reads("expect AUC of about 0.70").reads("against 0.760").reads("overfitted")
