{{ dq_silver(ref('vendors')) }}
