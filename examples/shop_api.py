"""The API that shop.yaml describes, for trying `toolpath run`. Start it with `python shop_api.py`."""

import uvicorn
from fastapi import FastAPI, HTTPException

PAGE_SIZE = 2


def create_shop() -> FastAPI:
    app = FastAPI()
    customers = {
        1: {"id": 1, "name": "Adam", "email": "adam@example.com"},
        2: {"id": 2, "name": "Ada", "email": "ada@example.com"},
    }
    orders = {
        number: {"id": number, "customer": customer, "status": "paid", "total": total}
        for number, customer, total in [(10, 1, 9.5), (11, 2, 30.0), (12, 2, 42.0)]
    }
    names = ["Teapot", "Mug", "Kettle", "Tray", "Strainer"]
    products = {number: {"id": number, "name": name, "price": 5.0 * number} for number, name in enumerate(names, 1)}

    def found(table: dict[int, dict], key: int) -> dict:
        if key not in table:
            raise HTTPException(404)
        return table[key]

    @app.get("/me")
    def me() -> dict:
        return customers[2]

    @app.get("/customers")
    def search_customers(query: str = "", email: str = "") -> dict:
        return {
            "results": [c for c in customers.values() if query.lower() in c["name"].lower() and email in c["email"]]
        }

    @app.get("/customers/{key}")
    def get_customer(key: int) -> dict:
        return found(customers, key)

    @app.delete("/customers/{key}", status_code=204)
    def delete_customer(key: int) -> None:
        del customers[found(customers, key)["id"]]

    @app.get("/customers/{key}/orders")
    def list_orders(key: int) -> list:
        return [order for order in reversed(orders.values()) if order["customer"] == key]

    @app.post("/orders", status_code=201)
    def create_order(body: dict) -> dict:
        key, total = max(orders) + 1, found(products, body["product_id"])["price"] * body.get("quantity", 1)
        return orders.setdefault(key, {"id": key, "customer": body["customer_id"], "status": "paid", "total": total})

    @app.get("/orders/{key}")
    def get_order(key: int) -> dict:
        return found(orders, key)

    @app.post("/orders/{key}/refund")
    def refund_order(key: int) -> dict:
        found(orders, key)["status"] = "refunded"
        return orders[key]

    @app.get("/products")
    def list_products(page: int = 1) -> dict:
        return {"items": [*products.values()][(page - 1) * PAGE_SIZE : page * PAGE_SIZE]}

    @app.get("/products/bestselling")
    def list_bestsellers() -> dict:
        return {"items": [*products.values()][2::-1]}

    @app.delete("/products/{key}", status_code=204)
    def delete_product(key: int) -> None:
        del products[found(products, key)["id"]]

    @app.get("/products/{key}/reviews")
    def list_reviews(key: int) -> list:
        return [{"stars": 5, "text": f"A fine {found(products, key)['name']}."}]

    return app


if __name__ == "__main__":
    uvicorn.run(create_shop(), host="127.0.0.1", port=8765)
