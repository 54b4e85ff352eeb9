"""A developer's kind, for the tests of kinds."""

from datetime import date
from typing import Literal

from pydantic import BaseModel

from brain_graph import Kind


class Item(BaseModel):
    name: str
    count: int = 1


class Order(BaseModel):
    """An order that the customer placed or asked about."""

    number: str
    status: Literal["placed", "shipped", "lost"]
    items: list[Item] = []
    arrives: date | None = None
    gift: bool = False


ORDERS = Kind(Order, key="number")
KETTLE = Order(number="A-17", status="placed", items=[Item(name="copper kettle")])
