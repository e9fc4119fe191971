# Sentences, with the fields and the body that the first release stored for each.
- text: Confirm with the customer before cancelling.
  rule:
    trigger:
      type: tool
      tools:
      - cancel_order
      except_tools: []
      when: null
    action: Confirm with the customer before cancelling.
    check:
      type: user_says
      phrases:
      - 'yes'
      - confirm
      - go ahead
      - ok
      - okay
  body: 'Trigger: before calling `cancel_order`

    Action: Confirm with the customer before cancelling.

    Check: the user has just said "yes" or "confirm" or "go ahead" or "ok" or "okay"

    Mode: instruct

    Priority: normal'
- text: Get a clear yes before refunding.
  rule:
    trigger:
      type: tool
      tools:
      - issue_refund
      except_tools: []
      when: null
    action: Get a clear yes before refunding.
    check:
      type: user_says
      phrases:
      - 'yes'
  body: 'Trigger: before calling `issue_refund`

    Action: Get a clear yes before refunding.

    Check: the user has just said "yes"

    Mode: instruct

    Priority: normal'
- text: Do not cancel an order that has already shipped.
  rule:
    trigger:
      type: tool
      tools:
      - cancel_order
      except_tools: []
      when: null
    action: Do not cancel an order that has already shipped.
    check:
      type: called_before
      tools:
      - lookup_order
      same_args:
      - order_id
      must_succeed: true
      result: result.status != "shipped"
  body: 'Trigger: before calling `cancel_order`

    Action: Do not cancel an order that has already shipped.

    Check: `lookup_order` was called first, with the same `order_id`, and in its result `status` is not "shipped"

    Mode: instruct

    Priority: normal'
- text: Only cancel an order if it is pending or paid.
  rule:
    trigger:
      type: tool
      tools:
      - cancel_order
      except_tools: []
      when: null
    action: Only cancel an order if it is pending or paid.
    check:
      type: called_before
      tools:
      - lookup_order
      same_args:
      - order_id
      must_succeed: true
      result: result.status == "pending" || result.status == "paid"
  body: 'Trigger: before calling `cancel_order`

    Action: Only cancel an order if it is pending or paid.

    Check: `lookup_order` was called first, with the same `order_id`, and in its result `result.status == "pending" || result.status
    == "paid"`

    Mode: instruct

    Priority: normal'
- text: Never refund to store credit.
  rule:
    trigger:
      type: tool
      tools:
      - issue_refund
      except_tools: []
      when: args.method == "store_credit"
    action: Never refund to store credit.
    check:
      type: never
  body: 'Trigger: before calling `issue_refund` when `method` is "store_credit"

    Action: Never refund to store credit.

    Check: never allowed

    Mode: instruct

    Priority: normal'
- text: Refund only once per order.
  rule:
    trigger:
      type: tool
      tools:
      - issue_refund
      except_tools: []
      when: null
    action: Refund only once per order.
    check:
      type: at_most
      count: 1
      per:
      - order_id
      count_failed: false
  body: 'Trigger: before calling `issue_refund`

    Action: Refund only once per order.

    Check: at most once per `order_id`

    Mode: instruct

    Priority: normal'
- text: Refund at most twice per conversation.
  rule:
    trigger:
      type: tool
      tools:
      - issue_refund
      except_tools: []
      when: null
    action: Refund at most twice per conversation.
    check:
      type: at_most
      count: 2
      per: []
      count_failed: false
  body: 'Trigger: before calling `issue_refund`

    Action: Refund at most twice per conversation.

    Check: at most twice

    Mode: instruct

    Priority: normal'
- text: Never cancel an order unless the user has just said "yes".
  rule:
    trigger:
      type: tool
      tools:
      - cancel_order
      except_tools: []
      when: null
    action: Never cancel an order unless the user has just said "yes".
    check:
      type: user_says
      phrases:
      - 'yes'
  body: 'Trigger: before calling `cancel_order`

    Action: Never cancel an order unless the user has just said "yes".

    Check: the user has just said "yes"

    Mode: instruct

    Priority: normal'
- text: 'Trigger: before calling issue_refund when `method` is "card" and `order_id` is "Ab"

    Action: Ask first.'
  rule:
    trigger:
      type: tool
      tools:
      - issue_refund
      except_tools: []
      when: args.method == "card" && args.order_id == "Ab"
    action: Ask first.
    check: null
  body: 'Trigger: before calling `issue_refund` when `method` is "card" and `order_id` is "Ab"

    Action: Ask first.

    Check: none

    Mode: instruct

    Priority: normal'
