import asyncio

from arcrec.errors import UnavailableError
from arcrec.facts import NewEvent


def event(user_id, item_id="item", id=None):
    return NewEvent(user_id, item_id, None, None, 1_700_000_000.0, id)


def items_of(store, user_id, mark=None):
    return [stored.item_id for stored in store.read_users([user_id], mark)[0].events]


def scan(store, up_to=None):
    batches = store.scan_events(store.mark().number if up_to is None else up_to)
    return [pair for batch in batches for pair in batch]


async def read_when_up(store, user_id, mark=None):
    async with asyncio.timeout(20):
        while True:
            try:
                return await store.read_user_soon(user_id, mark)
            except UnavailableError:
                await asyncio.sleep(0.01)
