from gatherer.accounts.tokens import create_token
from tests.shops import KITCHEN, feed


def test_the_answer_and_the_page_say_what_was_forgiven(shops, app, database, admin):
    shops.gather(feed(*KITCHEN))
    client, headers = app.test_client(), {"Authorization": f"Bearer {create_token(database, 't')}"}

    def answer(query):
        page = client.get(f"/api/v1/products?{query}", headers=headers).json
        return page["total"], page["corrected"], page["ignored_words"]

    assert answer("q=kettle") == (1, None, [])
    assert answer("q=red ketle") == (1, "red kettle", ["red"])
    assert answer("q=red ketle&exact=true") == (0, None, [])
    assert "Showing results for <strong>red kettle" in admin.get("/products?q=red ketle").text
    assert "Nothing matches" in admin.get("/products?q=red ketle&exact=1").text
