{{ dq_gold(ref('vendors_silver')) }}
