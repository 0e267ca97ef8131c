from playwright.sync_api import expect

from tests.console.driver import run_in_shell
from tests.console.proxy import under_prefix
from tests.servers import serving
from tests.shop import ids

MARKUP = "<img src=x onerror=\"document.title='ran'\">"
AWKWARD_IDS = [
    MARKUP,
    "it's $(echo a) `echo b` \\ $HOME !!",
    "a&k=1#b",
    "__proto__",
    "\u202e\x9b2J",
]


def test_a_visitors_opinions_change_the_list_and_store_nothing(console, server):
    recommend, writes = server.client.recommend, []
    console.page.on("request", lambda sent: sent.method == "GET" or writes.append(sent.url))
    console.shows(popular := ids(recommend()))

    console.find("i20").locator(".liked").click()
    console.shows(moved := ids(recommend(liked=["i20"])))
    expect(console.page.locator("#list .new")).to_have_count(len({*moved} - {*popular}))
    console.page.locator("#list .disliked").first.click()
    console.shows(ids(recommend(liked=["i20"], disliked=moved[:1])))
    console.page.locator(".choice.liked").click()
    console.shows(ids(recommend(disliked=moved[:1])))
    console.button("Reset").click()
    console.shows(popular)

    assert set(writes) == {f"{server.url}/v1/recommendations"}
    assert console.page.context.storage_state() == {"cookies": [], "origins": []}


def test_a_sample_user_is_shown_beside_their_own_items_and_filtered(console, shared_shop):
    shop, chip = shared_shop, console.page.locator("#users .chip").nth(1)
    user_id = chip.text_content()
    vector, seen = shop.vector(user_id), shop.seen[user_id]
    chip.click()
    console.shows(shop.best_for(user_id))
    console.shows(seen, "#own")
    marked = console.page.locator("#list li:has(.tag:text-is('seen')) code")
    expect(marked).to_have_count(0)

    console.page.get_by_label("Seen items").select_option("only")
    console.shows(seen)
    console.page.get_by_label("Seen items").select_option("include")
    console.page.get_by_label("Length").select_option("100")
    console.shows(listed := shop.best(vector, 100))
    expect(marked).to_have_text([item_id for item_id in listed if item_id in seen])
    console.page.get_by_label("Length").select_option("5")
    console.button("even").click()
    odd = [item_id for item_id, tags in shop.tags.items() if "odd" in tags]
    console.shows(shop.best(vector, 5, without=odd))
    console.button("odd").click()
    console.says("#list", "No item passes")


def test_an_item_shows_its_neighbours_and_why_it_is_not_listed(console, shared_shop):
    shop = shared_shop
    console.become("bob")
    order = shop.best_for("bob", 30)
    for item_id, why in [
        (order[0], "listed"),
        (order[29], "ranks 30 of"),
        (shop.seen["bob"][0], "seen"),
    ]:
        console.open(item_id)
        console.says("#why", why)
        vector = shop.items[shop.item_ids.index(item_id)]
        console.shows(shop.best(vector, 5, without=[item_id], biased=False), "#similar")
        console.button("Close").click()

    console.page.get_by_label("Title or item id").fill("no-such-item")
    console.button("Why not this id?").click()
    console.says("#why", "unknown")


def test_ids_that_look_like_paths_work(console, server, shared_shop):
    for odd_id in ("..", "a/b", "a b+c%41"):
        console.become(odd_id)
        console.shows(shared_shop.best_for(odd_id))
        console.open(odd_id)
        console.shows(ids(server.client.similar(odd_id, k=5)), "#similar")
        console.page.keyboard.press("Escape")


def test_any_text_stays_text_on_the_page_and_in_the_shell(shop, visit):
    with serving(shop.folder) as server:
        fields = {"title": MARKUP * 5, "tags": [MARKUP], "like": ["i20"]}
        server.client.change_items({"id": item_id, **fields} for item_id in AWKWARD_IDS)
        server.client.change_item("i21", hidden=True)
        console = visit(server.url, viewport={"width": 360, "height": 740})
        console.become(MARKUP)
        console.says("#list-title", MARKUP)
        console.button(MARKUP, "#tags").click()
        for item_id in AWKWARD_IDS[1:]:
            console.find(item_id).locator(".liked").click()
        console.shows([MARKUP])
        console.says("#list .title", MARKUP * 5)
        assert console.page.locator("main img").count() == 0
        assert not console.overflows()

        command = console.copy()
        assert command.replace("\n", "").isprintable()
        answer = run_in_shell(command)
        assert [item["id"] for item in answer["items"]] == [MARKUP]
        assert answer["ignored_ids"] == []

        console.open(AWKWARD_IDS[1])
        console.page.locator("#similar summary").click()
        similar = {item["id"] for item in run_in_shell(console.copy("#similar"))["items"]}
        assert similar == {*AWKWARD_IDS} - {AWKWARD_IDS[1]}
        console.page.keyboard.press("Escape")
        console.open("i21")
        console.says("#why", "It is hidden")


def test_a_slow_answer_does_not_replace_a_newer_one(console, shared_shop):
    page, held = console.page, []
    expect(page.locator("#list li")).to_have_count(10)
    page.route(
        "**/v1/recommendations",
        lambda route: (
            held.append(route) if '"u1"' in route.request.post_data else route.continue_()
        ),
    )
    console.become("u1")
    console.become("u2")
    console.shows(shared_shop.best_for("u2"))
    assert len(held) == 3
    for route in held:
        route.continue_()
        route.request.response().finished()
    page.evaluate("new Promise(requestAnimationFrame)")
    assert console.ids("#list") == shared_shop.best_for("u2")
    assert console.ids("#own") == shared_shop.seen["u2"]


def test_the_keyboard_is_enough(console, server, shared_shop):
    keyboard, focused = console.page.keyboard, console.page.locator(":focus")

    def tab_to(selector):
        for _ in range(50):
            keyboard.press("Tab")
            if console.page.locator(f"{selector}:focus").count():
                return
        raise AssertionError(f"Tab never reaches {selector}")

    expect(console.page.locator("#list li")).to_have_count(10)
    tab_to("#user-id")
    keyboard.type("bob\n")
    console.shows(listed := shared_shop.best_for("bob"))
    tab_to("#list .liked")
    keyboard.press("Space")
    console.shows(ids(server.client.recommend("bob", liked=listed[:1])))
    expect(console.page.locator("#list .liked").first).to_be_focused()
    keyboard.press("Shift+Tab")
    keyboard.press("Enter")
    console.says("#why", "Why this item?")
    keyboard.press("Escape")
    expect(focused).to_have_class("title")


def test_it_follows_the_colour_scheme(console):
    def lightness(style):
        colour = console.page.evaluate(f"getComputedStyle(document.body).{style}")
        return sum(map(int, colour.strip("rgb()").split(","))) / 3

    assert lightness("backgroundColor") - lightness("color") > 150
    console.page.emulate_media(color_scheme="dark")
    assert lightness("color") - lightness("backgroundColor") > 150


def test_both_pages_work_under_a_proxys_prefix(server, shared_shop, visit):
    with under_prefix(server) as url:
        console = visit(url)
        console.become("bob")
        console.shows(shared_shop.best_for("bob"))
        assert f"'{url}/v1/recommendations'" in console.copy()

        console.page.get_by_role("link", name="API").click()
        route = console.page.locator("#operations-lists-recommend")
        route.locator(".opblock-summary-control").click()
        expect(route.locator("textarea")).to_contain_text("user_id")
        route.get_by_role("button", name="Execute").click()
        expect(route.locator(".live-responses-table")).to_contain_text(shared_shop.version)
        console.page.close()
