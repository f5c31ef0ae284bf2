<!-- A small shop. capture.jsonl fills it and order-moves.jsonl gives an order to another
     customer; both are made-up Debezium messages in the form that `kcat -J` prints. -->
<staging>
  <lu name="Customer" sourceAvailable="false">
    <table name="customer" source="public.customer" key="id">
      <table name="orders" source="public.orders" key="id">
        <link column="customer_id" parent="id"/>
        <column name="total" type="decimal" scale="2"/>
        <table name="order_line" source="public.order_line" key="order_id line_no">
          <link column="order_id" parent="id"/>
          <!-- A product is in the instance of every customer who ordered it. -->
          <table name="product" source="public.product" key="id">
            <link column="id" parent="product_id"/>
          </table>
        </table>
      </table>
    </table>
  </lu>
</staging>
