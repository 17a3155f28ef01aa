from tapewalk.server.answer import OUR_FAULT


def error_of(response, status=422, code=None):
    """The error in a reply, once its status and its shape are right."""
    assert response.status_code == status, response.text[:500]
    assert response.headers["content-type"] == "application/json"
    error = response.json()["error"]
    assert error["message"] not in ("", OUR_FAULT)
    assert error["code"] == (code or error["code"]), error
    return error
