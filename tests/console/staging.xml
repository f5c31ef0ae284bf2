<staging>
  <function name="fnTotals" type="enrichment">
    DELETE FROM summary;
    INSERT INTO summary (orders) SELECT count(*) FROM orders;
  </function>
  <lu name="Customer" sourceAvailable="false">
    <table name="customer" source="public.customer" key="id">
      <table name="address" source="public.address" key="id">
        <link column="customer_id" parent="id"/>
      </table>
      <table name="visit" source="public.visit" key="*">
        <link column="customer_id" parent="id"/>
      </table>
      <table name="orders" source="public.orders" key="id">
        <link column="customer_id" parent="id"/>
        <enrichment function="fnTotals"/>
        <table name="order_line" source="public.order_line" key="line_no order_id">
          <link column="order_id" parent="id"/>
          <table name="product" source="public.product" key="id">
            <link column="id" parent="product_id"/>
          </table>
        </table>
      </table>
    </table>
    <localTable name="summary">
      <column name="orders" type="integer"/>
    </localTable>
  </lu>
</staging>
