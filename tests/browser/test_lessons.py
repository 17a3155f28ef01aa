"""The course, as a new student goes through it."""

from playwright.sync_api import expect

from tapewalk.jobs.examples import examples

COURSE = examples(None)


def test_next_lesson_leads_through_the_course_each_at_its_own_view_and_step(visit):
    app = visit(f"#example={COURSE[0]['id']}")
    for number, lesson in enumerate(COURSE, 1):
        if number > 1:
            app.click("Next lesson")
        expect(app.page.locator(".lesson h2")).to_have_text(f"{number}. {lesson['title']}")
        expect(app.page.locator(".stage")).to_have_attribute("data-tab", lesson.get("view", "tape"))
        expect(app.error).to_have_count(0)
        expect(app.page.locator(".lesson .callout p").first).to_be_in_viewport(ratio=1)
        if "step" in lesson:
            expect(app.page.get_by_role("slider", name="Step")).to_have_value(str(lesson["step"]))
    expect(app.button("Next lesson")).to_have_count(0)


def test_the_lessons_on_arrays_open_on_the_card_that_they_speak_of(visit):
    expect(visit("#example=bias").card).to_contain_text("was broadcast")
    expect(visit("#example=matrix-product").card).to_contain_text("sent to A")


def test_questions_are_answered_with_the_controls_that_they_name(visit):
    app = visit("#example=order").choose("Break it", "Go in the wrong order").click("Last")
    expect(app.gradient("a")).to_have_text("2")

    app = visit("#example=bias").choose("Break it", "Average a broadcast")
    expect(app.gradient("b")).to_have_text("[8, 12]")

    app = visit("#example=dual-numbers")
    app.page.get_by_label("Differentiate along").select_option(label="y")
    app.settled().click("Last")
    expect(app.gradient("out")).to_have_text("1")

    app = visit("#example=rule-sets").click("Break it")
    app.page.get_by_label("linalg").uncheck()
    expect(app.error).to_contain_text("solve")
    expect(app.value("total")).to_have_text("2.2")
    expect(app.graph.locator("#n1 .grad .line")).to_have_text("unknown")


def test_the_first_screen_leads_to_the_course_and_the_menu_keeps_count(app):
    expect(app.page.get_by_role("banner")).to_contain_text("See how gradients are computed")
    app.click("Last").click("Start the course").shows(COURSE[0]["program"].rstrip())
    app.click("Next lesson").page.get_by_text("Show the answer").click()
    app.reload().click("Course")
    menu = app.page.locator(".menu:popover-open")
    expect(menu).to_contain_text(f"2 of {len(COURSE)} lessons done")
    expect(menu.get_by_role("button", name="✓ done")).to_have_count(2)
    app.click("Go on with lesson 3 →").shows(COURSE[2]["program"].rstrip())
