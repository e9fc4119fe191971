"""What counts as a failed call, in the words that tools and frameworks really use."""

import json

import pytest

from naturali.turns.messages import result_of
from naturali.turns.tool_results import read_result

FAILED = [
    "An error occurred while running the tool.",  # OpenAI Agents SDK
    "An error occurred while running the tool. Please try again. Error: no such row",
    "Tool execution was not approved.",
    "Tool 'lookup' not found.",
    "Error: ValueError('no such claim')\n Please fix your mistakes.",  # LangChain and LangGraph
    "Error invoking tool 'lookup' with kwargs {} with error:\n id is required",
    "Tool 'lookup' failed after 3 attempts with KeyError: 'A1'. Please try again.",
    "User rejected the tool call for `lookup` with id c1. The tool was not executed.",
    "Tool call limit exceeded. Do not call 'lookup' again.",
    "Tool execution error",
    "That room is taken\n\nFix the errors and try again.",  # Pydantic AI
    "The tool call was denied.",
    "Tool not executed - a final result was already processed.",
    "Tool call execution denied.",  # Vercel AI SDK
    "Invalid input for tool lookup: id is required",
    "fetch failed",
    "Encountered error: boom",  # LlamaIndex
    "I encountered an error while trying to use the tool.",  # CrewAI
    "ERROR: timeout",
    "error: no such patient",
    "[ERROR] database is locked",
    "Errors: the policy number is wrong",
    "KeyError: 'A1'",
    "httpx.ConnectTimeout: timed out",
    "Traceback (most recent call last):\n  File …",
    "Failed to fetch the booking",
    "Order A1 not found.",
    "503 Service Unavailable",
    "HTTP 404",
    "Request failed with status code 500",
    "The billing service is temporarily unavailable",
    "Error fetching orders: 500 Internal Server Error",
    "Error handling the request",
    "Failed to get status: 404",
    "Database error: locked",
    "Sorry, an error occurred.",
    "MCP error -32602: Invalid params",
    "Client error '404 Not Found' for url 'https://example.com/rooms/7'",
    "psycopg2.errors.UndefinedTable: no such relation",
    "<tool_use_error>No such file</tool_use_error>",
    "<html><head><title>503 Service Unavailable</title></head></html>",
    "connect ETIMEDOUT 10.0.0.1:443",
    "Policy P-7 does not exist",
    "No patient found with id 7",
    "Fehler: keine Buchung",
    {"success": False, "claim": "C1", "holder": "Ana", "amount": 5, "currency": "EUR", "message": "Closed"},
    {"succeeded": False},
    {"status": False, "message": "No such reference"},
    {"status": "fail", "data": {"id": "required"}},
    {"statusCode": 500, "body": "Oops"},
    {"message": "Not Found", "documentation_url": "https://example.com", "status": "404"},
    {"errorMessages": ["No such issue"], "errors": {}},
    {"success": False},
    {"ok": False, "error": "channel_not_found"},
    {"isError": True},
    {"is_error": True, "id": 1, "a": 1, "b": 2, "c": 3},
    {"status": "error"},
    {"status": "ERROR", "order_id": "A1", "message": "No such order"},
    {"status": "failed", "reason": "Card declined"},
    {"error": "Insufficient funds", "account_id": "7", "balance": 10},
    {"error": {"code": -32602, "message": "Unknown order"}},
    {"errors": [{"message": "Not authorised"}], "data": None},
    {"errorMessage": "boom", "errorType": "KeyError"},
    {"statusCode": 500, "message": "Oops"},
    {"type": "about:blank", "title": "Gone", "status": 410},
    {"detail": "Not Found"},
    {"type": "error-text", "value": "No such order"},
    {"type": "text", "text": "Error executing tool lookup"},
    {"isError": False, "content": [{"type": "text", "text": "Error: no such order"}]},
    {"result": {"success": False}},
    {"status": "blocked", "error": "Look it up first."},
    {"status": "pending_approval", "approval_id": "apr_1", "expires_at": "2030-01-01"},
    "{'success': False, 'reason': None}",
    json.dumps(json.dumps({"error": "twice encoded"})),
]
UNKNOWN = [
    "Tool 'issue_refund' timed out after 5 seconds.",
    "Tool 'issue_refund' timed out after 5000ms.",
    "Error: ReadTimeout('')\n Please fix your mistakes.",
    "Timed out after 5 seconds.\n\nFix the errors and try again.",
    '{"error":"Timed out after 5 seconds."}',
    "The tool call was interrupted before a result was produced.",
    "504 Gateway Timeout",
    "socket hang up",
    "Gateway Timeout",
    "MCP error -32001: Request timed out",
    "Error: timeout of 5000ms exceeded",
    "Error: read ETIMEDOUT",
    "The operation was aborted due to timeout",
    {"statusCode": 504},
    {"status": "unknown"},
    {"status": 504, "message": "Gateway Time-out"},
]
SUCCEEDED = [
    "Errors: none. Order found.",
    "Errors: 0, warnings: 2",
    "No errors found.",
    "Error rate: 0.2% over the last hour",
    "Error-free build",
    "Failed payments: 0",
    "Failed login attempts: 3. The account is active.",
    "Timed out sessions: none",
    "Server error rate: 0.1%",
    "Exception approved by the manager",
    "No conflicts found for this slot",
    "Order A1: the first delivery failed, and the second was signed for.",
    "The customer reported an error on the invoice.",
    "Ticket 7: “Login timed out”, closed",
    "404",
    "500 units in stock",
    "",
    None,
    [],
    False,
    {},
    {"error": None, "data": {"id": 1}},
    {"error": "", "errors": []},
    {"error": False, "message": "Done"},
    {"success": True, "message": "Error report sent"},
    {"order_id": "A1", "status": "failed"},
    {"order_id": "A1", "status": "unknown"},
    {"order_id": "A1", "status": "delivered", "error": "The first label was misprinted"},
    {"order_id": "A1", "last_error": "card declined", "note": "Error: wrong size"},
    {"order_id": "A1", "payment": {"success": False, "error": "declined"}},
    {"id": 7, "name": "nightly", "branch": "main", "minutes": 4, "status": "error"},
    {"id": 7, "text": "Error on page two"},
    {"code": 404, "name": "Atlanta"},
    [{"id": 1, "error": "a"}, {"id": 2}],
]


@pytest.mark.parametrize(
    ("output", "outcome"),
    [
        *((output, "failed") for output in FAILED),
        *((output, "unknown") for output in UNKNOWN),
        *((output, "succeeded") for output in SUCCEEDED),
    ],
)
def test_a_result_is_read_the_same_as_a_value_and_as_json_text(output, outcome):
    assert read_result(output).outcome == outcome
    assert read_result(json.dumps(output)).outcome == outcome


def test_the_protocols_flag_decides_first():
    assert read_result("Order found", is_error=True).outcome == "failed"
    assert read_result("Error: this is the log line you asked for", is_error=False).outcome == "succeeded"


@pytest.mark.parametrize("flag", [{"is_error": True}, {"isError": True}, {"status": "error"}])
def test_a_tool_message_may_carry_the_flag(flag):
    assert result_of({"role": "tool", "content": "Try tomorrow", **flag}).outcome == "failed"


def test_a_printed_python_dictionary_is_read_as_its_value():
    assert read_result("{'status': 'pending', 'paid': True}").value == {"status": "pending", "paid": True}
    assert read_result("{'when': datetime(2030, 1, 1)}").value == "{'when': datetime(2030, 1, 1)}"
