from tests.web.test_access import PASSWORD, sign_in


def test_the_curl_call_has_a_token_only_where_one_is_needed(api, client, model):
    page = f"/models/{model['id']}/spec"
    assert "Authorization" not in client.get(page).raise_for_status().text
    api.post("/accounts", {"name": "ada", "password": PASSWORD, "role": "administrator"})
    sign_in(client, "ada")
    assert "Authorization: Bearer $TOKEN" in client.get(page).raise_for_status().text
