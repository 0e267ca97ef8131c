from playwright.sync_api import expect

from tests.console.driver import run_in_shell
from tests.damage import VECTORS, change_manifest, flip, rewrite
from tests.redis_server import RedisServer
from tests.servers import ADMIN_KEY, serving, wait_until
from tests.shop import publish_shop

API_KEY = "the-api-key"
QUALITY = {
    "held_out_users": 12345,
    "model": {"ndcg@10": 0.123456, "recall@10": 0.25},
    "popular": {"ndcg@10": 0.05},
    "first_time": {"users": 678},
    "gate": {"passed": True, "notes": [{"text": "<b>bold</b>"}], "against": None, "none": {}},
}


def test_it_asks_for_the_api_key_and_never_shows_it(shop, visit):
    with serving(shop.folder, api_key=API_KEY) as server:
        console = visit(server.url)
        console.enter_key("wr\u014dng")
        console.says("#key-problem", "That is not the API key")
        console.enter_key(API_KEY)
        console.become("bob")
        console.shows(shop.best_for("bob"))

        command = console.copy()
        assert API_KEY not in command + console.page.content()
        assert console.page.evaluate("localStorage.length + sessionStorage.length") == 0
        assert run_in_shell(command, ARCREC_API_KEY=API_KEY)["source"] == "model"

        expect(console.page.locator("#users .chip")).to_have_text(["A visitor"])
        console.button("Enter the admin key", "#users").click()
        console.enter_key(API_KEY)
        console.says("#key-problem", "That is not the admin key")
        console.enter_key(ADMIN_KEY)
        expect(console.page.locator("#users .chip")).to_have_count(8)


def test_versions_are_compared_activated_and_rolled_back(shop, visit):
    newer, damaged = (publish_shop(shop.folder, seed=seed, activate=False) for seed in (1, 2))
    change_manifest(next(shop.models.rglob(newer.version)), quality=QUALITY)
    rewrite(next(shop.models.rglob(damaged.version)) / VECTORS, lambda content: flip(content, 200))
    with serving(shop.folder) as server:
        console = visit(server.url, "/#versions", viewport={"width": 360, "height": 740})
        page = console.page
        console.button("Enter the admin key").click()
        console.enter_key(ADMIN_KEY)
        card = page.locator("article", has_text=newer.version)
        expect(card.locator("dd")).to_have_text(["678", "12,345", "yes", "\u2013", "<b>bold</b>"])
        expect(card.locator("td")).to_have_text(["", "0.1235", "0.2500", "0.0500", "\u2013"])
        expect(card.locator("h4").first).to_contain_text("new to their user")
        assert not console.overflows()

        page.once("dialog", lambda dialog: dialog.dismiss())
        console.button(f"Activate {newer.version}").click()
        page.on("dialog", lambda dialog: dialog.accept())
        console.button(f"Activate {damaged.version}").click()
        console.says("#versions .notice", "is refused")
        assert server.client.models().active == shop.version

        console.button(f"Activate {newer.version}").click()
        console.says("#status", newer.version)
        assert server.client.models().active == newer.version
        console.button(f"Roll back to {shop.version}").click()
        console.says("article.active", shop.version)
        assert server.client.models().active == shop.version


def test_it_waits_for_a_model_and_says_when_the_server_is_gone(tmp_path, visit):
    with serving(tmp_path) as server:
        console = visit(server.url, with_clock=True)
        console.says("#outage", "No model is loaded")
        shop = publish_shop(tmp_path)
        wait_until(lambda: server.answers("/readyz"))
        console.skip_to_next_poll()
        console.become("bob")
        console.shows(shop.best_for("bob"))
        expect(console.page.locator("#outage")).to_be_hidden()
    console.skip_to_next_poll()
    console.says("#outage", "does not answer")


def test_it_says_while_answers_are_degraded(shop, visit):
    with (
        RedisServer(shop.folder / "redis") as redis,
        serving(shop.folder, state=redis.url) as server,
    ):
        console = visit(server.url, with_clock=True)
        console.says("#status", "Serving")
        expect(console.page.locator("#degraded")).to_be_hidden()
        redis.kill()
        console.become("bob")
        console.says("#degraded", "Answers are degraded")
        console.shows(shop.best_for("bob"))
        redis.start()
        wait_until(lambda: not server.client.recommend("bob").degraded)
        console.skip_to_next_poll()
        expect(console.page.locator("#degraded")).to_be_hidden()
