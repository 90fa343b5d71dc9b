format: 1

server:
  name: shop
  version: 0.1.0
  namespace: shop
  instructions: >-
    Looks up a shop's customers and orders, refunds a paid order, and cancels an unpaid one. All
    amounts are in cents.

config:
  database_url: {type: string, secret: true, description: A PostgreSQL URL or a SQLite file's path.}

upstreams:
  shop: {database: '{database_url}'}

errors:
  TOO_MUCH:
    when: The order's refunds would add up to more than its total.
    hint: Get the order, and refund at most total_cents minus refunded_cents.
  NOT_PAID:
    when: The order has not been paid, so there is nothing to refund.
    hint: If the customer no longer wants it, cancel it.

types:
  id: {type: integer, minimum: 1, maximum: 2147483647, examples: [2]}
  status: {type: string, enum: [new, paid, shipped, cancelled]}
  customer:
    type: object
    fields:
      id: {type: integer}
      name: {type: string, untrusted: true}
      email: {type: string, untrusted: true}
  order:
    type: object
    fields:
      id: {type: integer}
      customer_id: {type: integer}
      status: {type: status}
      total_cents: {type: integer}
      refunded_cents: {type: integer}
      placed_at: {type: string, format: date-time}
      note: {type: string, optional: true, untrusted: true, description: From the customer.}

tools:
  list_customers:
    does: Lists customers by name.
    use_when: You need a customer's ID or email address.
    avoid_when: You want what they have bought; use {list_orders}.
    returns: The customers.
    effect: read
    open_world: false
    paginate: {items: customers}
    sql:
      query: |
        SELECT id, name, email FROM customers
        WHERE :email IS NULL OR lower(email) = lower(:email)
      order: [name, id]
    input:
      email:
        type: string
        format: email
        maxLength: 254
        examples: [books@example.com]
        optional: true
        description: Only the customer with this address. If omitted, all.
    output:
      customers: {type: array, items: {type: customer}}

  list_orders:
    does: Lists orders, the newest first.
    use_when: You need to find orders by customer, status or date.
    avoid_when: You know the order's ID; use {get_order}.
    returns: The orders.
    effect: read
    open_world: false
    paginate: {items: orders}
    sql:
      query: |
        SELECT id, customer_id, status, total_cents, refunded_cents, placed_at, note FROM orders
        WHERE (:customer_id IS NULL OR customer_id = :customer_id)
          AND (:statuses IS NULL OR status IN :statuses)
          AND (:since IS NULL OR placed_at >= :since)
      order: [placed_at desc, id]
    input:
      customer_id: {type: id, optional: true, description: 'Only this customer''s. If omitted, all.'}
      statuses:
        type: array
        items: {type: status}
        minItems: 1
        maxItems: 4
        optional: true
        description: Only orders with one of these. If omitted, all.
      since:
        type: string
        format: date-time
        examples: ['2026-03-04T00:00:00Z']
        optional: true
        description: Only orders placed then or later. If omitted, all.
    output:
      orders: {type: array, items: {type: order}}

  get_order:
    does: Gives one order.
    use_when: You know its ID, and need its status or how much has been refunded.
    avoid_when: You have to find the order first; use {list_orders}.
    returns: The order.
    effect: read
    open_world: false
    sql:
      query: |
        SELECT id, customer_id, status, total_cents, refunded_cents, placed_at, note FROM orders
        WHERE id = :order_id
    input:
      order_id: {type: id, description: The order to get.}
    output: order

  refund_order:
    does: Refunds a part or all of a paid order.
    use_when: The user has agreed on an amount to give back.
    avoid_when: The order is not paid yet; use {cancel_order}.
    returns: The refund's number within its order, and its amount.
    effect: write
    open_world: false
    idempotency: {key: required}
    sql:
      query:    # one transaction, in which the UPDATE makes other refunds of the order wait
        - |
          UPDATE orders SET refunded_cents = refunded_cents + :cents WHERE id = :order_id
          RETURNING id
        - |
          INSERT INTO refunds (order_id, number, cents, reason)
          SELECT :order_id, count(*) + 1, :cents, :reason FROM refunds WHERE order_id = :order_id
          RETURNING number, cents
      errors: {refund_within_total: TOO_MUCH, refund_only_if_paid: NOT_PAID}
    input:
      order_id: {type: id, description: The order to refund.}
      cents: {type: integer, minimum: 1, maximum: 1000000, description: How much to give back.}
      reason: {type: string, enum: [damaged, late, returned], description: Why it is refunded.}
    output:
      number: {type: integer}
      cents: {type: integer}

  cancel_order:
    does: Cancels an order that has not been paid.
    use_when: The customer no longer wants an order whose status is new.
    avoid_when: The order is paid; use {refund_order}.
    returns: The order's ID and its new status.
    effect: destructive
    open_world: false
    idempotency: natural
    confirm: Cancel order {order_id}?
    errors: [NOT_FOUND]
    hints:
      NOT_FOUND: No unpaid order has this ID. Get the order, to see its status.
    sql:
      query: |
        UPDATE orders SET status = 'cancelled'
        WHERE id = :order_id AND status IN ('new', 'cancelled')
        RETURNING id, status
    input:
      order_id: {type: id, description: The order to cancel.}
    output:
      id: {type: integer}
      status: {type: status}
